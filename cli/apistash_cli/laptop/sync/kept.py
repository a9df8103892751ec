"""Remembers which synced file each edit that was set aside came from, for `apistash propose`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from apistash_cli.system.homes import synced_home
from apistash_cli.system.state import digest, read_json, short_id, write_json

_REMEMBERED = 200


class Kept(NamedTuple):
    unit: str
    rest: str
    # Where the edit is now.
    path: str
    # The starts of the digests that syncs had given the file before it was edited.
    made_on: list[str]


def note(folder: Path, edit: Kept) -> None:
    """Records an edit, in place of any earlier one of the same file."""
    others = [each for each in edits_in(folder) if each[:2] != edit[:2]]
    _save(folder, edits=[*others, edit][-_REMEMBERED:])


def edits_in(folder: Path) -> list[Kept]:
    return [Kept(*each) for each in read_json(_path(folder)).get("edits", ())]


def note_proposed(folder: Path, contents: Iterable[bytes]) -> None:
    earlier = read_json(_path(folder)).get("proposed", ())
    _save(folder, proposed=[*earlier, *map(digest, contents)][-_REMEMBERED:])


def was_proposed(folder: Path, content: bytes) -> bool:
    return digest(content) in read_json(_path(folder)).get("proposed", ())


def _save(folder: Path, **fields: object) -> None:
    write_json(_path(folder), read_json(_path(folder)) | fields, durable=False)


def _path(folder: Path) -> Path:
    return Path(synced_home(), "edited", f"{short_id(folder)}.json")
