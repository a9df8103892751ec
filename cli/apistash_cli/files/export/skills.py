"""Writes a Skill's folder, byte for byte."""

import os
from pathlib import Path

from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash_cli.files.read.location import is_clutter
from apistash_cli.system.disk import files_under, replacing
from apistash_cli.system.failure import Failure


def write_skill(folder: Path, skill: Skill, contents: dict[str, bytes]) -> list[str]:
    """Returns warnings. No file is removed, and no link is followed."""
    there, links = files_under(folder, is_clutter) if folder.is_dir() else ([], [])
    if links:
        raise Failure(f"{links[0]} is a link, which could lead out of the skill. Remove it.")
    # Last, so that a first export that is cut off leaves nothing that a client takes for a skill.
    for file in sorted(skill.files, key=lambda file: file.path == MAIN_FILE):
        (path := folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write(contents[file.path])
            mode = os.fstat(draft.fileno()).st_mode & 0o666
            Path(draft.name).chmod(mode | (mode & 0o444) >> 2 if file.executable else mode)
    others = [
        each for path in there if (each := path.relative_to(folder).as_posix()) not in contents
    ]
    return [f"its folder also holds what is no part of it: {', '.join(others)}"] if others else []
