"""One client's folder, in a project or in the person's home, and what is asked for there."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from apistash_cli.clients import formats, hook
from apistash_cli.clients.formats import Formats
from apistash_cli.clients.hook import Event, Hook
from apistash_cli.clients.marks import LEDGER, LIBRARY
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import asking
from apistash_cli.laptop.sync.manifest import AGENTS, PROMPTS, RULES, SKILLS, Item, Manifest, Role
from apistash_cli.system.project_file import checkout_of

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
    # The patterns that the project asks for, and the items that the person has agreed may run.
    use: tuple[str, ...] = ()
    agreed: tuple[str, ...] = ()

    @classmethod
    def of(cls, project: Project, client: str, room: int, base: Path | None = None) -> "Place":
        """`base` is where the client's folder lies, if that is not the project's root."""
        own = formats.of(client)
        folder = (base or project.root) / own.folder if project.root else own.home().resolve()
        choices = project.choices() if project.role or project.use else {}
        place = cls(
            client, folder, project.root, project.role, choices.get("accepted"), project.only
        )
        return place._replace(room=room, use=project.use, agreed=tuple(choices.get("agreed", ())))

    @property
    def formats(self) -> Formats:
        return formats.of(self.client)

    @property
    def hook(self) -> Hook:
        return hook.of(self.client)

    @property
    def kind(self) -> Literal["project", "home"]:
        return "project" if self.root else "home"

    @property
    def has_rules(self) -> bool:
        """Whether the client loads rule files from this folder."""
        return self.formats.has_rules(self.kind)

    @property
    def briefs_subagents(self) -> bool:
        """Whether a hook runs here that can give context to a subagent."""
        return bool(self.room) and self.hook.briefs_subagents

    def role_in(self, manifest: Manifest) -> Role:
        return manifest.role_for(self.role, self.accepted)

    def view(self, manifest: Manifest) -> Manifest:
        """The manifest with only what this folder gets."""
        return asking.view(manifest, self.role_in(manifest).selected, self.use, self.agreed)

    def essential(self, manifest: Manifest) -> list[Item]:
        return self.view(manifest).essential(self.role_in(manifest))

    def pending(self, manifest: Manifest) -> list[Item]:
        """What it should hold, and has not been downloaded."""
        items = self.view(manifest).items
        return [item for item in items if item.facts is None and item.matches(self.only)]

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

        Returns two sets. If its own folder had an item too, the client would load one of the first
        set twice. For the second set, its own copy would win.
        """
        read = set(self.formats.also_reads.get(other.client, ()))
        own = [self.folder, *map(self.folder.with_name, self.hook.other_folders)]
        linked = {
            type
            for top, type in TOPS.items()
            if os.path.realpath(other.folder / top) in (os.path.realpath(it / top) for it in own)
        }
        return linked | (read & {RULES}), read - {RULES}


def bases_for(project: Project, client: str, event: Event | None) -> list[Path | None]:
    """Where a session's files go, and then the folders further out whose synced files it loads.

    They go in the project's root. For a client that would not look there, they go where it starts.
    """
    if project.root is None or event is None:
        return [project.root]
    upward = [start := event.folder.resolve(), *start.parents]
    if checkout := checkout_of(start):
        upward = upward[: upward.index(checkout.top) + 1]
    read, own = hook.of(client).folders_read(event, upward), formats.of(client)
    ledgers = (each / own.folder / LEDGER for each in read)
    bases = [
        it for it, file in zip(read, ledgers, strict=True) if it == project.root or file.exists()
    ]
    bases = [each for each in bases if each == project.root or each / own.folder != own.home()]
    is_inside = bases and bases[0].is_relative_to(project.root)
    return [*bases] if is_inside else [start, *bases]
