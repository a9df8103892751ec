"""Works out which changes `apistash propose` and `push --propose` mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash_cli.commands.options import Account
from apistash_cli.commands.references import located
from apistash_cli.files.propose.edit import Edit, Start, Subject
from apistash_cli.laptop.edits import find
from apistash_cli.laptop.edits.find import Changed, Synced
from apistash_cli.laptop.edits.read import edits_in, owner_of
from apistash_cli.laptop.sync import kept
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.system.failure import Failure


@dataclass
class Proposing:
    at: Account
    # The folder that the command runs in, or that holds the file.
    folder: Path
    # For each item, the edited files that its change was read from.
    _read: dict[Subject, list[tuple[Path, Changed]]] = field(default_factory=dict)

    @cached_property
    def synced(self) -> list[Synced]:
        return [each for each in find.around(self.folder) if each.manifest.account == self.at.slug]

    def start_of(self, subject: Subject) -> Start | None:
        return Start.find(self.at.api, self.at.slug, subject)

    def subject_of(self, item: Item) -> Subject:
        return self.at_name(cast("ContentType", item.type), item.name, None)

    def at_name(self, type: ContentType, name: str, space: str | None) -> Subject:
        if name.startswith("me/") and not space and not KINDS[type].by_path:
            if not (user := self.at.api.admin(ops.whoami()).get("user")):
                raise Failure(f"{name} is your own. Run `apistash login` to change it.")
            return Subject(type, f"user:{user}", name.removeprefix("me/"))
        where = located(type, name, space)
        label = where.get("space")
        return Subject(
            type, None if label in ("organization", "personal") else label, where["name"]
        )

    def named(
        self, reference: str, space: str | None, type: ContentType | None = None
    ) -> Subject | None:
        """The item that a name means: one that is synced here, or else one on the server."""
        type, name = split_type(reference, type)
        types = [type] if type else list(KINDS)
        items = [
            i for s in self.synced for i in s.items if i.type in types and s.is_called(i, name)
        ]
        exact = [item for item in items if item.name == name]
        found = set() if space else set(map(self.subject_of, exact or items))
        found = found or set(filter(self.start_of, (self.at_name(t, name, space) for t in types)))
        if len(found) > 1:
            raise Failure(f"Which one? Name it as {' or '.join(sorted(map(str, found)))}.")
        return next(iter(found), None)

    def edits(self, only: Subject | None = None, path: Path | None = None) -> list[Edit]:
        """The edits of synced files. If there are none, those that a sync has set aside."""
        found = self._edits(
            {s.place.folder: _under(s, s.edited(), path) for s in self.synced}, only
        )
        return found or self._edits({s.place.folder: s.set_aside(path) for s in self.synced}, only)

    def _edits(self, changed: dict[Path, Changed], only: Subject | None) -> list[Edit]:
        found: dict[Subject, Edit] = {}
        for synced in self.synced:
            for files, edit in self._in(synced, changed[synced.place.folder], only):
                earlier = found.get(edit.subject)
                found[edit.subject] = earlier.with_another(edit) if earlier else edit
                self._read.setdefault(edit.subject, []).append((synced.place.folder, files))
        return list(found.values())

    def _in(
        self, synced: Synced, changed: Changed, only: Subject | None
    ) -> Iterator[tuple[Changed, Edit]]:
        """The edits in one folder. With `only`, other items' files are not read, so cannot fail."""
        for unit, files in changed.items():
            owner = owner_of(synced, unit)
            if not (only and owner) or self.subject_of(owner) == only:
                for edit in edits_in(synced, {unit: files}, self.subject_of):
                    if edit.after != edit.before and only in (None, edit.subject):
                        yield {unit: files}, edit

    def note_sent(self, subject: Subject) -> None:
        """Records that the edit was proposed, so it is not found again after a sync."""
        for folder, changed in self._read.get(subject, ()):
            kept.note_proposed(
                folder, (c for files in changed.values() for c in files.values() if c)
            )


def split_type(reference: str, usual: ContentType | None) -> tuple[ContentType | None, str]:
    """A name may start with its type, as in rules:style."""
    word, _, rest = reference.partition(":")
    return next(((type, rest) for type in KINDS if type == word), (usual, reference))


def _under(synced: Synced, changed: Changed, path: Path | None) -> Changed:
    """The units that are this path, hold it, or lie in it."""
    units = {unit: (synced.place.folder / unit).resolve() for unit in changed}
    return {
        unit: changed[unit]
        for unit, real in units.items()
        if path is None or path.is_relative_to(real) or real.is_relative_to(path)
    }
