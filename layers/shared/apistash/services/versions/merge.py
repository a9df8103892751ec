"""Combines two people's changes to one item. A folder's text files are merged by line."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from apistash import Json
from apistash.analysis.merge import Clash, Decide, Merger, merge
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, FolderFile, Read, files_of
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.definitions.skill_draft import Draft, split_main_file
from apistash.models.errors import Refusal
from apistash.services.versions.diff import as_text, text_in

# Of the files that both sides changed, this much is merged by line. The rest clash whole.
MERGED_BYTES = 2_000_000
MERGED_FILES = 30


class Combined(NamedTuple):
    """The result of a merge. Where a clash is left, `value` has our side."""

    value: Json
    clashes: list[Clash]
    # The bytes of the files that the merge itself made.
    contents: Sequence[bytes] = ()


@dataclass(frozen=True)
class _Settings:
    """SKILL.md's front matter as it is written, and as it is stored. The two must agree."""

    text: str
    fields: Json


def combine(
    base: Definition | None,
    ours: Definition,
    theirs: Definition,
    read: Read,
    decide: Decide = lambda _: None,
) -> Combined:
    """Merges two changes to `base`, or two new items. `read` reads a file of any of the three."""
    if theirs == base:
        return Combined(ours.as_json(), [])
    if isinstance(ours, Skill) and isinstance(theirs, Skill):
        return _skills([base if isinstance(base, Skill) else None, ours, theirs], read, decide)
    if isinstance(ours, Plugin) and isinstance(theirs, Plugin):
        return _plugins([base if isinstance(base, Plugin) else None, ours, theirs], read, decide)
    merged = merge(base.as_json() if base else {}, ours.as_json(), theirs.as_json(), decide=decide)
    return Combined(merged.value, merged.clashes)


def readable(side: Any) -> str | None:
    """One side of a clash, as a person reads it. None if that side removed the thing."""
    if side is None:
        return None
    if isinstance(side, dict) and side.keys() == {"path", "executable", "content"}:
        side = side["content"]
    text = side.text if isinstance(side, _Settings) else as_text(side)
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _skills(sides: list[Skill | None], read: Read, decide: Decide) -> Combined:
    merger = Merger(decide)
    front_matter, main_file = _main_file(merger, sides, read)
    executable = merger.value(("executable",), *(s and s.main_file.executable for s in sides))
    files, contents = _files(merger, sides, read, but=MAIN_FILE)
    files.insert(0, FolderFile.of(MAIN_FILE, main_file, executable).model_dump())
    contents.insert(0, main_file)
    merged = {"description", "front_matter", "files"}
    rest = merger.fields(
        (), *(s.model_dump(exclude=merged, exclude_none=True) if s else {} for s in sides)
    )
    return Combined(rest | {"front_matter": front_matter, "files": files}, merger.clashes, contents)


def _plugins(sides: list[Plugin | None], read: Read, decide: Decide) -> Combined:
    merger = Merger(decide)
    files, contents = _files(merger, sides, read)
    made = {hashlib.sha256(content).hexdigest(): content for content in contents}
    value: Json = {"files": files}
    with suppress(Refusal):  # a merge that breaks its manifest is refused when it is saved
        listed = [FolderFile.parse(file) for file in files]
        value = Plugin.of(
            listed, lambda f: made[f.sha256] if f.sha256 in made else read(f)
        ).as_json()
    return Combined(value, merger.clashes, contents)


def _files(
    merger: Merger, sides: Sequence[Folder | None], read: Read, but: str = ""
) -> tuple[list[Json], list[bytes]]:
    """The merged files other than `but`, and the bytes of those that were merged by line."""
    by_path = [{f.path: f for f in files_of(side) if f.path != but} for side in sides]
    texts, files, contents = _texts_changed_by_both(by_path, read), [], []
    for entry in merger.entries("files", *(_entries(side.values(), texts) for side in by_path)):
        if isinstance(content := entry["content"], str):
            contents.append(content.encode())
            content = FolderFile.of(entry["path"], contents[-1]).model_dump()
        files.append(content | {"path": entry["path"], "executable": entry["executable"]})
    return files, contents


def _main_file(merger: Merger, sides: list[Skill | None], read: Read) -> tuple[Json, bytes]:
    """Merges its description, its other settings and its instructions, each on its own."""
    described = (side and side.front_matter["description"] for side in sides)
    description = merger.value(("description",), *described)
    parts = [_parts(side, read, description) if side else (None, None) for side in sides]
    settings = _settings(merger, *(part[0] for part in parts))
    instructions = merger.value(("instructions",), *(part[1] for part in parts))
    gap = "\n" if settings.text and instructions and not settings.text.endswith("\n") else ""
    return settings.fields, f"{settings.text}{gap}{instructions}".encode(errors="surrogateescape")


def _parts(skill: Skill, read: Read, description: str) -> tuple[_Settings, str]:
    """A side's SKILL.md, given the merged description so that it does not clash a second time."""
    content = read(skill.main_file)
    with suppress(Refusal):  # it is written so that it cannot be edited, and so it clashes whole
        draft = Draft(skill, []).with_main_file(content, description=description)
        skill, [content] = draft.skill, draft.contents
    text, instructions = split_main_file(content)
    return _Settings(text, skill.front_matter), instructions


def _settings(merger: Merger, *sides: _Settings | None) -> _Settings:
    if len(known := [side for side in sides if side]) == len(sides):
        text = merge(*({"text": side.text} for side in known))
        fields = merge(*({f"/{k}": v for k, v in side.fields.items()} for side in known))
        if not (text.clashes or fields.clashes):
            # The slash kept a setting named like a definition's own list from being merged as one.
            return _Settings(text.value["text"], {k[1:]: v for k, v in fields.value.items()})
    settings: _Settings = merger.value(("settings",), *sides)
    return settings


def _texts_changed_by_both(
    by_path: list[dict[str, FolderFile]], read: Read
) -> dict[tuple[str, str], str]:
    """Reads each side's text of the files that both changed, by path and digest."""
    texts, room, count = {}, MERGED_BYTES, 0
    for path in sorted(by_path[1] | by_path[2]):
        versions = [side.get(path) for side in by_path]
        files = [file for file in versions if file]
        size = sum(file.size for file in files)
        if len({file and file.sha256 for file in versions}) == len(by_path) and size <= room:
            room, count = room - size, count + 1
            for file in files:
                if (text := text_in(read(file))) is not None:
                    texts[path, file.sha256] = text
            if count == MERGED_FILES:
                break
    return texts


def _entries(files: Iterable[FolderFile], texts: dict[tuple[str, str], str]) -> list[Json]:
    """The files in the form that is merged: `content` is the text, or else its digest and size."""
    return [
        {
            "path": file.path,
            "executable": file.executable,
            "content": texts.get(
                (file.path, file.sha256), file.model_dump(include={"sha256", "size"})
            ),
        }
        for file in files
    ]
