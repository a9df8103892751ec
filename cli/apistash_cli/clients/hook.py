"""What a client's hook.py declares: its events, how it reads an answer, and what it loads when.

An adapter subclasses `Hook`. The defaults are the shape that Claude Code set and others took up.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash_cli.clients import registry

# How long a client should wait for the hook.
SECONDS = 30
# What a part of a long text can lose to its heading, and to ending with a whole line.
PART_MARGIN = 400

_MOST_NOTICES = 8


class Entry(NamedTuple):
    """One command in a client's settings."""

    # The client's own name for the event.
    event: str
    # What follows `apistash hook CLIENT`.
    arguments: str = ""
    matcher: str = ""
    # A POSIX shell need not start the command while this file exists.
    skip_if: str = ""


class Event(NamedTuple):
    # Where the session was started.
    folder: Path
    session: str
    # The subagent that is starting, or the one that the person started the client as.
    agent: str
    is_resumed: bool
    raw: Json


class Answer(NamedTuple):
    # For the model, and for the person.
    context: str = ""
    notices: tuple[str, ...] = ()
    # For a client that asks only once: what its subagents get, and the files that it read too soon.
    for_subagents: str = ""
    rewritten: tuple[Path, ...] = ()
    # The Skills that only a person may start, which it could find in another client's folder.
    manual_skills: tuple[str, ...] = ()


class Hook:
    entries: tuple[Entry, ...]
    # The most characters of context that it takes from one entry.
    room = 120_000
    # The types whose files it reads after the start hook has run, so that a change holds at once.
    reloads: tuple[str, ...] = ()
    # The other folders of a project whose files it lists beside its own, even of the same name.
    other_folders: tuple[str, ...] = ()
    # Whether a hook can give context to a subagent.
    briefs_subagents = True
    # Whether a subagent that has a file of its own is given the rule files too.
    subagents_load_rules = False
    # Whether it keeps each subagent's text from before the hook ran. The hook then gives the text.
    keeps_subagents = False
    # Whether, in a worktree with no folder of subagents, it loads the main checkout's.
    borrows_subagents = False
    # Whether, in a worktree, it loads the main checkout's Plugins.
    borrows_plugins = False
    # Whether it asks once, for the session and all of its subagents.
    asks_once = False
    # Whether it loads a subagent only once the person has agreed. See `awaiting_consent`.
    asks_consent = False
    # Said to the model before the role.
    preface = ""
    # Files that it needs in order to read the synced ones, by their paths from its folder.
    own_files: Mapping[str, str] = {}
    # Its tool for loading a Skill, and the argument that names the Skill.
    skill_tool = ("", "")

    def is_foreign(self, event: bytes) -> bool:
        """Whether another client sent the event, having read this one's settings."""
        return False

    def read(self, raw: Json) -> Event:
        return Event(
            Path(first_text(raw, "cwd") or "."),
            first_text(raw, "session_id", "sessionId"),
            first_text(raw, "agent_type", "agentName"),
            raw.get("source") == "resume",
            raw,
        )

    def folders_read(self, event: Event, upward: list[Path]) -> list[Path]:
        """Which folders' files it loads. `upward` runs from the session's to the repository's top.

        Outside a repository it runs up to the disk's root.
        """
        return upward

    def skill_in(self, raw: Json) -> str:
        """The Skill or command whose use an event reports, if any."""
        tool, argument = self.skill_tool
        if not tool or first_text(raw, "tool_name", "toolName") != tool:
            return first_text(raw, "command_name").lstrip("/")
        given = raw.get("tool_input") or raw.get("toolArgs") or {}
        given = json.loads(given) if isinstance(given, str) else given
        return first_text(given, argument).lstrip("/")

    def loads_rules(self, subagent: Event) -> bool:
        """Whether this subagent is given the rule files."""
        return self.subagents_load_rules

    def awaiting_consent(self, folder: Path, digests: Mapping[str, str]) -> set[str]:
        """Which subagents it will not load yet. `digests` has the start of each file's SHA-256."""
        return set()

    def room_beside(self, notices: tuple[str, ...]) -> int:
        """The room that one entry has for context, when the person must be told these too."""
        return self.room

    def at_start(self, event: Event, answer: Answer) -> str:
        """What the hook prints when a session starts."""
        return json.dumps(usual_reply("SessionStart", answer))

    def at_subagent(self, event: Event, answer: Answer) -> str:
        return json.dumps(usual_reply("SubagentStart", answer))

    def parts(self) -> list[Entry]:
        """The entries that pass on the second and later parts of a long text."""
        return [entry for entry in self.entries if entry.skip_if]

    def parts_run(self, since: float = float("inf")) -> list[int]:
        """The numbers of the parts that a shell does not skip, or did not at some time `since`."""
        numbers = []
        for number, entry in enumerate(self.parts(), 2):
            file = Path(entry.skip_if).expanduser()
            if not file.exists() or file.stat().st_mtime > since:
                numbers.append(number)
        return numbers

    def room_of(self, entries: int) -> int:
        """The characters of context that this many entries can carry together."""
        return self.room if entries == 1 else entries * (self.room - PART_MARGIN)

    @property
    def most_room(self) -> int:
        """The room that it has when all of its entries run."""
        return self.room_of(1 + len(self.parts()))

    def make_room(self, characters: int) -> None:
        """Switches on as many parts as a text of this length needs. At first the rest are off.

        A part that one project has needed is never skipped again for another.
        """
        files = [Path(entry.skip_if).expanduser() for entry in self.parts()]
        if not files or os.name == "nt":  # PowerShell does not look for them
            return
        with suppress(OSError):
            is_first = not files[0].parent.exists()
            files[0].parent.mkdir(parents=True, exist_ok=True)
            for before, file in enumerate(files, 1):
                if characters > self.room_of(before):
                    file.unlink(missing_ok=True)
                elif is_first:
                    file.touch()


def of(client: str) -> Hook:
    hook: Hook = registry.load(client, "hook").HOOK
    return hook


def usual_reply(event_name: str, answer: Answer) -> Json:
    reply: Json = {}
    if answer.context:
        given = {"hookEventName": event_name, "additionalContext": answer.context}
        reply["hookSpecificOutput"] = given
    if answer.notices:
        reply["systemMessage"] = "\n".join(f"apistash: {each}" for each in shown(answer.notices))
    return reply


def shown(notices: tuple[str, ...]) -> list[str]:
    """As many of the notices as a person will read at the start of a session."""
    if len(notices) <= _MOST_NOTICES:
        return list(notices)
    more = f"And {len(notices) - _MOST_NOTICES} more: see `apistash doctor`."
    return [*notices[:_MOST_NOTICES], more]


def first_text(raw: Json, *fields: str) -> str:
    return next((value for each in fields if isinstance(value := raw.get(each), str) and value), "")
