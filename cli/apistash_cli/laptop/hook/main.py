"""`apistash hook CLIENT`: reads a client's event, and prints the one answer that it expects.

It exits with 0 whatever happens, so that the client always starts. In a folder that is not
connected it says nothing and sends nothing.
"""

import os
import sys
import time
from contextlib import suppress

from apistash import Json
from apistash_cli.clients import hook, registry
from apistash_cli.clients.hook import Answer, Event, Hook
from apistash_cli.laptop.hook import relay, sessions
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import object_in

_FLAGS = "[--from NAME] [--subagent|--used]"
# Settings from an earlier release have no --from. They always run these parts, for subagents too.
_FIXED_PARTS = [2, 3, 4, 5, 6]


def main(arguments: list[str]) -> None:
    started, client = time.time(), next(iter(arguments), "")
    if client not in registry.PACKAGES:
        print(f"usage: apistash hook {'|'.join(registry.PACKAGES)} {_FLAGS}", file=sys.stderr)
        return
    own = hook.of(client)
    raw = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    if own.is_foreign(raw):
        return
    entry, is_subagent = relay.entry_of(arguments), "--subagent" in arguments
    if "--used" in arguments or "--finish" in arguments:
        with suppress(Exception):  # nothing is said, since the work goes on either way
            _in_silence(client, own, object_in(raw), arguments)
        return
    event, answer, later = own.read({}), Answer(), list[str]()
    parts = waiting = list[int]()
    try:
        if "--from" not in arguments and own.parts():
            parts = waiting = _FIXED_PARTS
        elif not is_subagent:
            # A part may have started just before another session had it skipped.
            parts, waiting = own.parts_run(), own.parts_run(since=started - 5)
        event = own.read(object_in(raw))
        usable = parts if parts and relay.can_hand_over() else []
        answer, later = _answer(client, event, entry, is_subagent, 1 + len(usable), started)
    except Exception as error:
        if os.environ.get("APISTASH_DEBUG"):
            raise
        answer = _failed(error)
    printed = own.at_subagent if is_subagent else own.at_start
    replies = [printed(event, Answer(part)) for part in later]
    try:
        relay.hand_over(raw, entry, dict(zip(parts, replies, strict=False)), waiting)
    except OSError as error:
        answer = _failed(error) if later else answer
    try:
        print(printed(event, answer))
    except OSError as error:  # an answer can quote files
        print(printed(event, _failed(error)))


def _answer(
    client: str, event: Event, entry: str, is_subagent: bool, entries: int, started: float
) -> tuple[Answer, list[str]]:
    """The answer, and the later parts of its context."""
    if not is_subagent:
        sessions.note_run(client)
    if not sessions.is_first(client, event, entry, "subagent" if is_subagent else "start"):
        return Answer(), []
    from apistash_cli.laptop import project

    if (found := project.find(event.folder)) is None or not found.hooks(client):
        return Answer(), []
    from apistash_cli.laptop.hook import events

    if is_subagent:
        return events.subagent_starts(found, client, event, entries)
    return events.session_starts(found, client, event, entries, started)


def _in_silence(client: str, own: Hook, raw: Json, arguments: list[str]) -> None:
    # VS Code runs the hook after every tool, so this decides before it loads any more.
    if not (skill := own.skill_in(raw)) and "--used" in arguments:
        return
    event = own.read(raw)
    if skill and not sessions.is_first(client, event, relay.entry_of(arguments), "used"):
        return
    from apistash_cli.laptop import project
    from apistash_cli.laptop.hook import events

    if (found := project.find(event.folder)) and found.hooks(client):
        if skill:
            events.skill_used(found, client, event, skill)
        else:
            events.finish(found, client, event)


def _failed(error: Exception) -> Answer:
    from apistash_cli.laptop.sync.brief import without_content

    cause = f"The apistash hook failed ({type(error).__name__}); run `apistash doctor`."
    if isinstance(error, Failure):
        cause = str(error)
    elif isinstance(error, ImportError):
        from apistash_cli.laptop.update import how_to_repair

        cause = how_to_repair(error)
    elif isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        cause = f"The apistash hook failed: {place}{error.strerror}."
    told = without_content(cause)
    return Answer(told.context, told.problems)
