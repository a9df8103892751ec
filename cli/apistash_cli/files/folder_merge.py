"""Brings the changes to a Skill or a Plugin into its folder, file by file."""

import os
from pathlib import Path
from typing import cast

from apistash import Json
from apistash.analysis import line_merge
from apistash.models.definitions.folder import Folder, FolderFile, files_of
from apistash.services.versions.diff import text_in
from apistash_cli.clients.translate.skills import OUTSIDE
from apistash_cli.files.drafts import Content, Drafts
from apistash_cli.files.read.source import Source
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Api
from apistash_cli.system.failure import Failure

# A version's number, and its definition.
Stored = tuple[int, Json]


def pull_folder(
    api: Api,
    where: Json,
    source: Source,
    sides: tuple[Stored, Stored],
    drafts: Drafts,
    overwrite: bool,
) -> list[str]:
    """Drafts the server's changes in the folder, or else returns the paths that clash.

    `sides` are the version that the folder was last in step with, and the active one.
    """
    if source.folder is None:
        raise Failure("it was put together from several files, so change those by hand.")
    (base_number, base_json), (number, stored) = sides
    base, ours, theirs = (
        {file.path: file for file in files_of(source.definition.parse(each))}
        for each in (base_json, source.definition.as_json(), stored)
    )
    wanted = [path for path in base | theirs if theirs.get(path) not in _at(path, base, ours)]
    fetched = folder_files.fetch(api, where, number, [theirs[p] for p in wanted if p in theirs])
    # A file that it shares with other skills lies beside its folder.
    beside = Path(os.path.abspath(source.path)).parents[1]  # noqa: PTH100 (no link is followed)
    own = {f"{OUTSIDE}/{each.relative_to(beside).as_posix()}": each for each in source.included}
    own[cast("Folder", source.definition).main_path] = source.path
    new, clashes = dict[Path, Content | None](), []
    for path in wanted:
        file = own.get(path) or _inside(source.folder, path)
        content = Content(fetched[path], theirs[path].executable) if path in theirs else None
        if ours.get(path) != base.get(path):
            was = folder_files.fetch(api, where, base_number, [base[path]] if path in base else [])
            both = _merged(was.get(path), drafts.content(file), content)
            clashes += [] if both or overwrite else [path]
            content = both or content
        new[file] = content
    for file, content in () if clashes else new.items():
        drafts.set(file, content)
    return clashes


def _at(path: str, *sides: dict[str, FolderFile]) -> list[FolderFile | None]:
    return [side.get(path) for side in sides]


def _inside(folder: Path, path: str) -> Path:
    """The path in the folder. A link may lead out where no reader looked, as in node_modules."""
    if not (folder / path).resolve().is_relative_to(folder.resolve()):
        raise Failure(f"{folder / path} leads out of its folder, through a link")
    return folder / path


def _merged(base: bytes | None, ours: Content | None, theirs: Content | None) -> Content | None:
    if base is None or ours is None or theirs is None:
        return None
    was, mine, other = map(text_in, (base, ours.data, theirs.data))
    if was is None or mine is None or other is None:
        return None
    text = line_merge.merged(was, mine, other)
    return None if text is None else Content(text.encode(), ours.executable or theirs.executable)
