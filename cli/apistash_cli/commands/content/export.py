"""`apistash export`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import Folder, FolderFile, files_of
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SpaceOption,
    listed,
    open_account,
)
from apistash_cli.commands.references import place_of, shown
from apistash_cli.files.export.folder import Version, at_risk, write_form
from apistash_cli.files.export.forms import FORMATS, TYPES, form_of, usual_types
from apistash_cli.files.seen import Seen
from apistash_cli.remote import folder_files
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

CHOICES = f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]}"


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write.")],
    format: Annotated[str, typer.Option(metavar="F", help=f"{CHOICES}.")] = "native",
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPE", help=f"Only these: {', '.join(TYPES)}."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace even files that no export wrote.")
    ] = False,
) -> None:
    """Write the active version of each item as files. A team's go in team/NAME."""
    if format not in FORMATS:
        raise Failure(f"--format must be {CHOICES}.")
    if set(wanted := listed(types) or usual_types(format)) - set(TYPES):
        raise Failure(f"--type must be among {', '.join(TYPES)}.")
    at = open_account(account)
    run = _Export(at, folder, format, overwrite, Seen(at.api.url, at.slug))
    # Skills first: with --format skill, an Agent of the same name gives way.
    for type in sorted(set(TYPES) & set(wanted), key=lambda t: (not KINDS[t].has_files, t)):
        for item, content in stored(run.at, type, f"Exporting {KINDS[type].noun}s", space):
            for warning in run.write(item, content):
                output.warn(f"{KINDS[type].noun} {shown(item)}: {warning}.")
    run.seen.save()
    counts = Counter(KINDS[each["type"]].noun for each in run.exported)
    summary = ", ".join(output.count(n, noun) for noun, n in counts.items()) or "nothing"
    kept = [str(path) for path in run.kept]
    report = {"exported": run.exported, "kept": kept}
    output.report(as_json, report, f"Exported {summary} to {folder}.")
    if format != "native" and not types:
        output.note(f"For other types, pass --type with any of {', '.join(TYPES)}.")
    if kept:
        raise Failure(
            "These files hold text that the server does not, so their items were not exported. "
            "Move them, or pass --overwrite to replace them:\n  " + "\n  ".join(kept)
        )


@dataclass
class _Export:
    at: Account
    folder: Path
    format: str
    overwrite: bool
    seen: Seen
    exported: list[Json] = field(default_factory=list)
    # The files that were not replaced, since that would have lost what they hold.
    kept: list[Path] = field(default_factory=list)
    _taken: set[Path] = field(default_factory=set)

    def write(self, item: Json, content: Definition) -> list[str]:
        """Exports one item, and returns warnings."""
        kind, _, owner = item["space"].partition(":")
        inside = self.folder / kind / quote(owner, "@+") if owner else self.folder
        if isinstance(content, Folder):
            content.check_name(item["name"])
        files = self._files(item, item["version"], files_of(content))
        form = form_of(item, content, self.format, files.__getitem__)
        if not self._taken.isdisjoint(units := [inside / unit for unit in form.units]):
            return ["left out, as another item has its name"]
        if not self.overwrite and (kept := at_risk(inside, form, item, self._versions(item))):
            self.kept += kept
            return []
        warnings = [*form.unenforced, *form.lost, *write_form(inside, form, files.__getitem__)]
        if units:
            self._taken.update(units)
            main = units[0] / (content.main_path if isinstance(content, Folder) else MAIN_FILE)
            main = main if units[0].is_dir() else units[0]
            self.seen.add(item, main, item["digest"])
            self.exported.append(
                {"path": str(main)} | {k: item[k] for k in ("name", "space", "type")}
            )
        if files and not item["exposed"]:
            warnings.append("it is unexposed, and its files do not say so")
        if files and item["optional"]:
            warnings.append("it is optional, and its files do not say so")
        return warnings

    def _files(self, item: Json, version: int, files: list[FolderFile]) -> dict[str, bytes]:
        where = place_of(item) | {"account": self.at.slug}
        contents = folder_files.fetch(self.at.api, where, version, files)
        return {file.sha256: contents[file.path] for file in files}

    def _versions(self, item: Json) -> Iterator[Version]:
        """The item's versions, newest first. Each is fetched only when it is needed."""
        where = place_of(item)
        for number in (each["version"] for each in self.at.pages(ops.content.history(**where))):
            found = self.at.admin(ops.content.get(version=number, **where))
            content = model_of(item["type"]).parse(found["definition"])
            yield Version(content, cache(partial(self._file, item, number, content)))

    def _file(self, item: Json, version: int, content: Definition, digest: str) -> bytes:
        file = next(each for each in files_of(content) if each.sha256 == digest)
        return self._files(item, version, [file])[digest]


def stored(
    at: Account, type: ContentType, doing: str, space: str | None = None
) -> Iterator[tuple[Json, Definition]]:
    """Each item of a type, with its active version."""
    for item in output.progress(list(at.pages(ops.content.list(type=type, space=space))), doing):
        found = at.admin(ops.content.get(type=type, space=item["space"], name=item["name"]))
        yield found["item"], model_of(type).parse(found["definition"])
