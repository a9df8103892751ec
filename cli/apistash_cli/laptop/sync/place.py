"""One client's folder, in a project or in the person's home, and what is asked for there."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from apistash_cli.clients import formats, hook
from apistash_cli.clients.formats import Formats
from apistash_cli.clients.hook import Hook
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync.manifest import AGENTS, PROMPTS, RULES, SKILLS, Item, Manifest, Role

# The folders, inside a client's, that a sync may write to, each with the type that it holds.
TOPS = {
    "agents": AGENTS,
    "commands": PROMPTS,
    "instructions": RULES,
    "prompts": PROMPTS,
    "rules": RULES,
    "skills": SKILLS,
}


class Place(NamedTuple):
    client: str
    folder: Path
    # The project. None stands for the person's home.
    root: Path | None
    role: str = ""
    accepted: str | None = None
    only: tuple[str, ...] = ()
    # How many characters of context the hook can give a session. 0 where no hook runs.
    room: int = 0

    @classmethod
    def of(cls, project: Project, client: str, room: int, start: Path | None = None) -> "Place":
        """`start` is the folder that the session starts in."""
        own = formats.of(client)
        if project.root is None:
            folder = own.home().resolve()
        elif start and not hook.of(client).looks_up:
            folder = start.resolve() / own.folder
        else:
            folder = project.root / own.folder
        accepted = project.choices().get("accepted") if project.role else None
        return cls(client, folder, project.root, project.role, accepted, project.only, room)

    @property
    def formats(self) -> Formats:
        return formats.of(self.client)

    @property
    def hook(self) -> Hook:
        return hook.of(self.client)

    @property
    def kind(self) -> Literal["project", "home"]:
        return "project" if self.root else "home"

    def role_in(self, manifest: Manifest) -> Role:
        return manifest.role_for(self.role, self.accepted)

    def pending(self, manifest: Manifest) -> list[Item]:
        """What it should hold, and has not been downloaded."""
        return [item for item in manifest.items if not item.is_ready and item.matches(self.only)]

    def neighbours(self) -> list["Place"]:
        """The other clients' folders beside this one, that have been synced."""
        if self.root is None:
            return []
        marks = self.folder.parent.glob(f".*/{LIBRARY}/.gitignore")
        names = {mark.parents[1].name for mark in marks} - {self.folder.name}
        return [
            self._replace(client=each.name, folder=self.folder.with_name(each.folder))
            for each in (formats.every() if names else ())
            if each.folder in names
        ]

    def loads_from(self, other: "Place") -> tuple[set[str], set[str]]:
        """The types that this client loads from another's folder too.

        It would load the first set twice if it had them itself. Of the second, its own would win.
        """
        read = set(self.formats.also_reads.get(other.client, ()))
        own = [self.folder, *map(self.folder.with_name, self.hook.other_folders)]
        linked = {
            type
            for top, type in TOPS.items()
            if os.path.realpath(other.folder / top) in (os.path.realpath(it / top) for it in own)
        }
        return linked | (read & {RULES}), read - {RULES}
