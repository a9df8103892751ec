"""Prints how two versions differ. A folder's are compared file by file."""

from itertools import groupby

from rich.segment import Segment, Segments
from rich.style import Style

from apistash import Json
from apistash.analysis.line_diff import Differ
from apistash.models.definitions.folder import FolderFile
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash.services.versions.diff import differences
from apistash_cli.commands.options import Account
from apistash_cli.files.differences import is_worth_showing, with_texts
from apistash_cli.remote import folder_files
from apistash_cli.system import output


def by_file(at: Account, where: Json, diff: Json) -> Json:
    """A folder's `content/diff`, with each changed file's text in place of its digest."""
    changed = {each["component"] for each in diff["differences"] if each["field"] == "content"}
    old, new = (_with_texts(at, where, diff[side], changed) for side in ("old", "new"))
    in_files = filter(is_worth_showing, differences(old, new))
    return diff | {"differences": [each.model_dump() for each in in_files]}


def _with_texts(at: Account, where: Json, version: int, paths: set[str]) -> Json:
    if not version:
        return {}
    found = at.admin(ops.content.get(version=version, **where))["definition"]
    files = list(map(FolderFile.parse, found["files"]))
    wanted = [file for file in files if file.path in paths]
    contents = folder_files.fetch(at.api, {"account": at.slug, **where}, version, wanted)
    return with_texts(files, contents)


def print_diff(diff: Json, type: ContentType) -> None:
    output.say(
        f"Version {diff['old']} to {diff['new']}"
        + ("" if diff["differences"] else ": no difference."),
        "bold",
    )
    print_differences(diff["differences"], type)


def print_differences(found: list[Json], type: ContentType) -> None:
    differ, part = Differ(), "file" if KINDS[type].has_files else "component"
    for each in found:
        where = f"{part} {each['component']}: " if each["component"] else ""
        output.say(f"\n{where}{each['field']} {each['change']}", "cyan")
        old, new = (str(each[side]).split("\n") if each[side] else [] for side in ("old", "new"))
        print_lines(list(differ.unified(old, new))[1:])


def print_lines(lines: list[str]) -> None:
    """Prints a diff's lines in colour. It skips rich's layout, which is slow on a large diff."""
    styles = {"+": Style(color="green"), "-": Style(color="red"), "@": Style(dim=True)}
    segments = (
        Segment(output.text("\n".join(alike) + "\n").plain, styles.get(mark))
        for mark, alike in groupby(lines, lambda line: line[0])
    )
    output.console().print(Segments(segments))
