"""Picks one team's worth of content from a collection, as the files that Claude Code reads."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from apistash_cli.files.read import front_matter

T = TypeVar("T")

RULES = {
    "security.md": "Never log a card number, a password or a token. Validate all input.\n",
    "commits.md": "Write a short imperative subject, and say why in the body.\n",
    "python.md": '---\npaths: ["**/*.py"]\n---\nAnnotate every public function.\n',
    "web.md": '---\npaths: ["web/**"]\n---\nEvery control must work from the keyboard.\n',
}


@dataclass(frozen=True)
class Content:
    # A `.claude` folder.
    folder: Path
    role: str
    role_text: str
    # A quarter of the agents, skills and commands, as one repository might need.
    needed: list[str]


def pick(collection: Path, folder: Path) -> Content:
    """Up to 20 agents, 10 skills and 5 commands, spread evenly by size. The role is the median."""
    agents = _by_size(collection, "**/agents/*.md")
    role = agents[len(agents) // 2]
    chosen = {
        "agents": list(dict.fromkeys([role, *_spread(agents, 19)])),
        "skills": [file.parent for file in _spread(_by_size(collection, "**/SKILL.md"), 10)],
        "commands": _spread(_by_size(collection, "**/commands/*.md"), 5),
    }
    (folder / "rules").mkdir(parents=True)
    for kind, paths in chosen.items():
        (folder / kind).mkdir()
        for path in paths:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / kind / path.name)
    for name, text in RULES.items():
        (folder / "rules" / name).write_text(text)
    needed = [_name(path) for paths in chosen.values() for path in paths[::4]]
    return Content(folder, _name(role), front_matter.read(role.read_text("utf-8-sig"))[1], needed)


def _name(path: Path) -> str:
    file = path / "SKILL.md" if path.is_dir() else path
    return str(front_matter.read(file.read_text("utf-8-sig"))[0].get("name", path.stem))


def _by_size(collection: Path, pattern: str) -> list[Path]:
    """One file of each name."""
    files = sorted(collection.glob(pattern))
    named = {file.parent.name if file.name == "SKILL.md" else file.stem: file for file in files}
    return sorted(named.values(), key=lambda file: file.stat().st_size)


def _spread(items: list[T], count: int) -> list[T]:
    count = min(count, len(items))
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]
