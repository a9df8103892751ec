"""A folder with a SKILL.md, as a Skill: every file, byte for byte, with its executable bit."""

import stat
from pathlib import Path

from apistash.analysis.skill_format import departures
from apistash.models.definitions.skill import (
    MAIN_FILE,
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_SKILL_BYTES,
    Skill,
    SkillFile,
)
from apistash.models.errors import Refusal
from apistash_cli.files.read import front_matter
from apistash_cli.files.read.location import is_clutter
from apistash_cli.files.read.source import Source
from apistash_cli.files.walk import walk
from apistash_cli.system.disk import read_bytes, text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import name_for


def skill_from(file: Path) -> Source:
    """`file` is its SKILL.md."""
    folder, left_out = file.parent, set[str]()

    def is_left_out(name: str) -> bool:
        if is_clutter(name):
            left_out.add(name)
        return name in left_out

    walked = walk(folder, is_left_out)
    paths, links = walked.files, walked.links
    if links:
        raise Failure(f"{_inside(links[0], folder)} is a link; put the file itself in the skill")
    _check_sizes(paths, folder)
    entries, blobs, text = [], {}, ""
    for path in paths:
        content = read_bytes(path, MAX_FILE_BYTES)
        is_main = path.name == file.name and path.parent == folder
        text = text_of(content, file) if is_main else text
        entries.append(_entry(MAIN_FILE if is_main else _inside(path, folder), path, content))
        blobs[entries[-1].sha256] = path
    fields, _ = front_matter.read(text)
    if missing := [key for key in ("name", "description") if not fields.get(key, "").strip()]:
        raise Failure(f"the front matter of SKILL.md needs a {' and a '.join(missing)}")
    if (name := fields["name"]) != name_for(name):
        raise Failure(
            f"'{name[:200]}' cannot be a name; in SKILL.md, write 'name: {name_for(name)}'"
        )
    skill = {"description": fields["description"], "front_matter": fields, "files": entries}
    warnings = departures(fields)
    if not front_matter.is_yaml(text):
        warnings.append("its front matter is not strict YAML, so some clients will misread it")
    if worth_naming := sorted(name for name in left_out if name in ("node_modules", ".venv")):
        warnings.append(f"{' and '.join(worth_naming)} is left out")
    if ignored := [_inside(path, folder) for path in walked.ignored]:
        warnings.append(f"what git ignores is left out: {', '.join(ignored)}")
    if any(path.name == ".env" for path in paths):
        warnings.append("it holds a .env file, which everybody who sees the Skill can read")
    return Source(file, name, Skill.parse(skill), warnings=warnings, blobs=blobs)


def _entry(name: str, path: Path, content: bytes) -> SkillFile:
    try:
        return SkillFile.of(name, content, executable=bool(path.stat().st_mode & stat.S_IXUSR))
    except Refusal as refusal:
        raise Failure(f"the file {name}: {refusal}") from None


def _check_sizes(paths: list[Path], folder: Path) -> None:
    """Refuses a folder that is too large before any of it is read."""
    if len(paths) > MAX_FILES:
        raise Failure(f"its {len(paths):,} files are over the limit of {MAX_FILES}")
    sizes = {path: path.stat().st_size for path in paths}
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 2**20} MiB"
            raise Failure(f"{_inside(path, folder)} is over the limit of {limit} for one file")
    if sum(sizes.values()) > MAX_SKILL_BYTES:
        raise Failure(f"its files are over the limit of {MAX_SKILL_BYTES // 2**20} MiB in all")


def _inside(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()
