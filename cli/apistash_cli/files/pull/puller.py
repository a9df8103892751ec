"""Works out each item's changes on the server, and drafts them in the files that it came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apistash import Json
from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash_cli.files.drafts import Drafts
from apistash_cli.files.drift import Comparison
from apistash_cli.files.folder_merge import pull_folder
from apistash_cli.files.pull import documents, fields
from apistash_cli.files.pull.sources import Entry, Tracked
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.remote.api import Refused
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_edits, yaml_tree

_OVERWRITE = "Change the file by hand, or pass --overwrite to take the server's."


@dataclass
class Pulled:
    tracked: Tracked
    edits: list[Json] = field(default_factory=list)
    # What its files should give afterwards. None for a folder, whose files are copied.
    wanted: Definition | None = None
    problem: str | None = None


@dataclass
class Puller:
    now: State
    overwrite: bool
    drafts: Drafts = field(default_factory=Drafts)
    # The data of each workspace file, as it is to be.
    _data: dict[Path, Any] = field(default_factory=dict)

    def pull(self, tracked: Tracked) -> Pulled | None:
        """Drafts one item's changes, or none if it has a problem. None if there are no changes."""
        pulled, before = Pulled(tracked), dict(self.drafts.new)
        try:
            changed = self._definition(pulled)
            return pulled if self._settings(tracked) or changed else None
        except (Failure, Refusal) as problem:
            if isinstance(problem, Refused) and problem.code != "not_found":
                raise
            self.drafts.new, pulled.problem = before, str(problem)
            return pulled

    def finish(self) -> None:
        for path, data in self._data.items():
            try:
                self.drafts.set_text(path, yaml_edits.edited(self.drafts.text(path), data))
            except Failure as failure:
                raise Failure(f"{path}: {failure}. Nothing was written.") from None

    def remember(self, pulled: list[Pulled]) -> None:
        """Notes on this machine that these files now have their items' active versions."""
        for tracked in (each.tracked for each in pulled if not each.problem):
            self.now.seen.add(tracked.where, tracked.given.written_at, tracked.item["digest"])
        self.now.seen.save()

    def _definition(self, pulled: Pulled) -> bool:
        tracked, item = pulled.tracked, pulled.tracked.item
        is_fetched = tracked.source and tracked.source.upstream  # then only its pin can change
        if is_fetched or item["digest"] == tracked.definition.digest():
            return False
        drift = Comparison(self.now, tracked.where, tracked.given).drift()
        if drift.base == item["version"]:
            return False
        found = self.now.api.admin(ops.content.get(**tracked.where))
        ours, theirs, pulled.edits = tracked.definition.as_json(), found["definition"], drift.edits
        if drift.definition is None and not self.overwrite:
            raise Failure(f"it differs, and it is not known which side changed. {_OVERWRITE}")
        base, source = drift.definition or ours, tracked.source
        if source and isinstance(tracked.definition, Folder):
            api, where = self.now.api, tracked.where
            sides, before = ((drift.base, base), (found["version"], theirs)), dict(self.drafts.new)
            _require_none(pull_folder(api, where, source, sides, self.drafts, self.overwrite))
            return any(path not in before for path in self.drafts.changed())
        if source and not (source.native or (tracked.entry and "components" in tracked.entry.own)):
            theirs = documents.as_a_file_reads(theirs, ours, base)
        both = merge(base, ours, theirs, decide=lambda _: "theirs" if self.overwrite else None)
        _require_none([" ".join(clash.place) for clash in both.clashes])
        pulled.wanted = type(tracked.definition).parse(both.value)
        if pulled.wanted.digest() == tracked.definition.digest():
            return False
        self._write(tracked, pulled.wanted.as_json())
        return True

    def _write(self, tracked: Tracked, new: Json) -> None:
        """Writes each changed field where it was typed: in the entry, or in the entry's file."""
        old, entry, source = tracked.definition.as_json(), tracked.entry, tracked.source
        names = fields.changed(old, new)
        in_entry = [name for name in names if entry and (source is None or name in entry.own)]
        if source and (in_file := [name for name in names if name not in in_entry]):
            self._write_source(source, {name: new.get(name) for name in in_file})
        if entry and in_entry:
            typed = self._typed(entry, in_entry[0])
            new = old | {name: new.get(name) for name in in_entry}
            self._data[entry.file][entry.type][entry.index] = fields.entry_with_changes(
                typed, tracked.definition, new
            )

    def _write_source(self, source: Source, changes: Json) -> None:
        if source.path in self.drafts.new:
            raise Failure(f"{source.path} gives another item too, which was pulled into it.")
        new = {k: v for k, v in (source.definition.as_json() | changes).items() if v is not None}
        documents.edit_source(source, type(source.definition).parse(new), self.drafts)

    def _settings(self, tracked: Tracked) -> bool:
        """Pulls settings such as `exposed`, but only those that the files already give."""
        if (entry := tracked.entry) is None:
            return False
        changed = {name: not on for name, on in entry.settings.items() if on != tracked.item[name]}
        if changed:
            typed = self._typed(entry, next(iter(changed)))
            self._data[entry.file][entry.type][entry.index] = typed | changed
        return bool(changed)

    def _typed(self, entry: Entry, changing: str) -> Json:
        if entry.is_glob:
            raise Failure(f"its `{changing}` is a glob's. Give its file an entry of its own.")
        if entry.file not in self._data:
            try:
                data = yaml_tree.parse(self.drafts.text(entry.file)).data
            except yaml_tree.BadYaml as error:
                raise Failure(f"{entry.file} cannot be changed in place: {error.cause}") from None
            self._data[entry.file] = data
        typed: Json = self._data[entry.file][entry.type][entry.index]
        return typed


def _require_none(clashes: list[str]) -> None:
    if clashes:
        raise Failure(f"the file and the server both changed {', '.join(clashes)}. {_OVERWRITE}")
