"""What a client has after a sync by hand, for `sync`, `connect` and `doctor` to show."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NotRequired, TypedDict

from apistash_cli.clients import hook
from apistash_cli.clients.hook import Event
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import brief, layout, run
from apistash_cli.laptop.sync.ask import ask
from apistash_cli.laptop.sync.late import Missed
from apistash_cli.laptop.sync.manifest import (
    AGENTS,
    PLUGINS,
    PROMPTS,
    RULES,
    SKILLS,
    TYPES,
    Manifest,
    name_in,
)
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.texts import MARGIN, by_cause, length


class Withheld(TypedDict):
    type: str
    name: str
    parts: list[str]


class Summary(TypedDict):
    client: str
    folder: str
    url: str
    connection: str | None
    status: str
    changed: bool
    age_seconds: int | None
    role: str | None
    role_file: str | None
    agents: list[str]
    rules: list[str]
    skills: list[str]
    prompts: list[str]
    plugins: list[str]
    pending: list[str]
    # As TYPE:NAME, what the budget for lists has no room for.
    left_out: list[str]
    withheld: list[Withheld]
    problems: list[str]
    notes: list[str]
    # The problems, and those of the notes that a session would be told.
    notices: list[str]
    # What its hook gives the model.
    context: str
    # Those in every request: `context` is the role and Rules, and `lists` describes all else.
    tokens: NotRequired[dict[str, int]]


def summary(
    project: Project,
    client: str,
    *,
    hooked: bool,
    start: Path | None = None,
    credential: Credential | None = None,
    tokens_in: Callable[[str], int] | None = None,
) -> Summary:
    """Syncs now, as a session in `start` would. If it is not `hooked`, the role goes in a file.

    With `tokens_in`, the summary also has `tokens`.
    """
    own = hook.of(client)
    room = own.most_room if hooked else 0
    event = Event(start, "", "", False, {}) if start else None
    outcome = run.sync(project, client, room, event, given=credential)
    told, content = brief.for_session(outcome, Missed()), outcome.content
    if hooked and content:
        own.make_room(told.steady + MARGIN)
    notices = [*told.problems, *told.notes, *(content.ledger.skipped if content else ())]
    notes = [
        *notices[len(told.problems) :],
        *brief.behind(outcome),
        *(_losses(content) if content else ()),
    ]
    if hooked and length(told.context) > room:
        notes.append(
            "The context is too long to arrive whole. The model is told where the rest is."
        )
    role_file = content and content.ledger.role_file
    result = Summary(
        client=client,
        folder=str(outcome.place.folder),
        url=outcome.url,
        connection=content.manifest.connection if content else None,
        status=outcome.status,
        changed=outcome.changed,
        age_seconds=round(outcome.age) if content else None,
        role=(content.role.selected or None) if content else None,
        role_file=str(outcome.place.folder / role_file) if role_file else None,
        agents=_names(content, AGENTS),
        rules=_names(content, RULES),
        skills=_names(content, SKILLS),
        prompts=_names(content, PROMPTS),
        plugins=_names(content, PLUGINS),
        pending=[i.name for i in content.place.pending(content.manifest)] if content else [],
        left_out=content.ledger.left_out if content else [],
        withheld=_withheld(content) if content else [],
        problems=list(told.problems),
        notes=list(dict.fromkeys(notes)),
        notices=list(dict.fromkeys(notices)),
        context=told.context,
    )
    if tokens_in:
        context, lists = _in_every_request(content, told.context) if content else ("", "")
        result["tokens"] = {"context": tokens_in(context), "lists": tokens_in(lists)}
    return result


def served_to(credential: Credential) -> Manifest:
    """Asks the server, and keeps nothing. Raises Revoked or Unreachable."""
    answer = ask(credential, "/v1/sync", {"types": TYPES, "can_ask": True}, time.monotonic() + 30)
    return Manifest.answered(answer, time.time(), None)


def _names(content: Content | None, type: str) -> list[str]:
    pairs = content.placed(type) if content else ()
    return [
        item.name
        for item, placed in pairs
        if placed.is_loaded or (type == RULES and not placed.unlisted)
    ]


def _withheld(content: Content) -> list[Withheld]:
    pairs = (pair for type in TYPES for pair in content.placed(type))
    return [
        Withheld(type=i.type, name=i.name, parts=[*it.withheld]) for i, it in pairs if it.withheld
    ]


def _losses(content: Content) -> list[str]:
    lost = ((cause, name_in(id)) for id, it in content.ledger.items.items() for cause in it.lost)
    return [*layout.unenforced(content.ledger), *by_cause(lost)]


def _in_every_request(content: Content, context: str) -> tuple[str, str]:
    texts, lists = [context], []
    if content.ledger.role_file and content.place.has_rules:
        texts.append(
            (content.place.folder / content.ledger.role_file).read_text("utf-8", "replace")
        )
    for type in TYPES:
        for item, placed in content.placed(type):
            definition = content.copy.definition(item) if placed.is_loaded else {}
            if definition and type != RULES:
                lists.append(f"{placed.local}: {definition['description']}")
            elif definition and (item.is_always_on or item.fact("globs") == ["**"]):
                texts.append(definition["instructions"])
    return "\n".join(texts), "\n".join(lists)
