"""Finds the files beside a skill's folder that it refers to, such as ../_shared/checklist.md."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from apistash.models.definitions.folder import MAX_FILE_BYTES, MAX_FILES
from apistash.models.definitions.skill import MAIN_FILE
from apistash_cli.files.read.includes import MAX_MENTIONS
from apistash_cli.files.read.location import is_clutter
from apistash_cli.files.walk import walk, why_left_out
from apistash_cli.system.disk import read_bytes
from apistash_cli.system.git import ignored_in

_UP = re.compile(r"(?<![\w./-])(?:\./)?((?:\.\./){1,9}[\w./-]{1,300})")
_LINK = re.compile(r"\]\(([\w./-]{1,300})[#)]")


def shared_with(folder: Path, own_files: list[Path]) -> dict[str, Path]:
    """The files by their paths from the skills' folder, with those that they refer to in turn.

    Nothing is read outside a folder that is named skills: a stranger's skill could name any file.
    """
    own = Path(os.path.abspath(folder))  # noqa: PTH100 (with no link followed)
    if (top := own.parent).name != "skills":
        return {}
    found, seen, ignored = dict[str, Path](), set[Path](), cache(lambda: ignored_in(top))
    files = [own / each.relative_to(folder) for each in own_files]
    while files and len(found) <= MAX_FILES:
        for target in _mentioned(files.pop(), own):
            if target in seen or len(seen) > MAX_MENTIONS or target.is_relative_to(own):
                continue
            seen.add(target)
            if not _is_shared(target, top) or why_left_out(target, top, ignored()):
                continue
            for file in walk(target, is_clutter).files:
                if (path := file.relative_to(top).as_posix()) not in found and _is_shared(
                    file, top
                ):
                    found[path] = file
                    files.append(file)
    return found


def _mentioned(file: Path, own: Path) -> Iterator[Path]:
    """Where a document's paths lead. In the skill's own folder, only those that go up matter."""
    if file.suffix != ".md" or file.stat().st_size > MAX_FILE_BYTES:
        return
    text = read_bytes(file, MAX_FILE_BYTES).decode(errors="replace")
    mentions = _UP.findall(text) + ([] if own in file.parents else _LINK.findall(text))
    for mention in islice(dict.fromkeys(mentions), MAX_MENTIONS):
        yield Path(os.path.normpath(file.parent / mention.rstrip(".")))


def _is_shared(path: Path, top: Path) -> bool:
    """Whether it is there, in no skill, and neither hidden nor reached through a link."""
    if top not in path.parents or not os.path.exists(path):  # noqa: PTH110 (False for a bad name)
        return False
    steps = [path, *(each for each in path.parents if top in each.parents)]
    return not any(
        each.name.startswith(".") or each.is_symlink() or (each / MAIN_FILE).exists()
        for each in steps
    )
