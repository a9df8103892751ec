"""Turns 30 days of usage into things to do."""

from collections.abc import Sequence

from apistash.access import rules
from apistash.analysis.globs import EVERY_FILE
from apistash.analysis.tokens import estimate_tokens
from apistash.clients.configs import CLIENTS
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Connection, Head, now
from apistash.services.admin.session import AdminSession
from apistash.services.usage import models as m
from apistash.services.usage.window import Window, named

MOST_LISTED = 100
# A component is nearly always loaded if this share of a role's tasks load it, given enough tasks.
NEARLY_ALWAYS, ENOUGH_TASKS = 0.8, 10
BYTES_PER_TOKEN = 4


def advise(
    session: AdminSession,
    month: Window,
    heads: Sequence[Head],
    keys: Sequence[tuple[Connection, m.LastUse]],
) -> m.Advice:
    unloaded = _unloaded(session, [h for h in heads if h.exposed and not month.is_used(h)])
    unreported = _unreported_types(month)
    unused = [each for head, each in unloaded if _is_counted(head, unreported)]
    uncounted = [each for head, each in unloaded if not _is_counted(head, unreported)]
    # Or just after an upgrade every key would look idle, and somebody might revoke them.
    watched = month.began is not None and month.began < month.start.timestamp()
    idle = [
        use
        for connection, use in keys
        if watched
        and not connection.client  # a sign-in lapses by itself
        and not rules.expired(connection.expires, now())
        and (use.last_used or use.created_at) < month.start
    ]
    return m.Advice(
        whole_month=watched,
        unused=unused[:MOST_LISTED],
        unused_count=len(unused),
        unused_tokens=sum(each.tokens for each in unused),
        uncounted=uncounted[:MOST_LISTED],
        uncounted_count=len(uncounted),
        nearly_always=_nearly_always(session, month, heads),
        idle_keys=sorted(idle, key=lambda use: use.last_used or use.created_at)[:MOST_LISTED],
        idle_count=len(idle),
    )


def _unloaded(session: AdminSession, heads: list[Head]) -> list[tuple[Head, m.Unused]]:
    """Each with its cost, the highest first."""
    tokens = {head.id: session_tokens(head) for head in heads}
    conditional = list(filter(_is_conditional, heads))
    outlines = session.store.texts.load([(head.id, head.outline) for head in conditional])
    for head, outline in zip(conditional, outlines, strict=True):
        if EVERY_FILE.intersection(outline["globs"]):  # a client sends all its text every time
            tokens[head.id] = head.body.size // BYTES_PER_TOKEN
    return [
        (head, m.Unused(**named(head), tokens=tokens[head.id], updated_at=head.updated_at))
        for head in sorted(heads, key=lambda head: -tokens[head.id])
    ]


def _unreported_types(month: Window) -> set[ContentType]:
    """Those that some client of this month uses from its synced copy, and does not report."""
    synced = {type for type, kind in KINDS.items() if kind.synced and not kind.joins_roles}
    return {type for name in month.clients() for type in synced if type not in _reported_by(name)}


def _is_counted(head: Head, unreported: set[ContentType]) -> bool:
    return not (_is_conditional(head) or head.type in unreported)


def _is_conditional(head: Head) -> bool:
    """A conditional Rule is read from the synced copy, which nothing counts."""
    return "rule_list_bytes" in head.weights


def session_tokens(head: Head) -> int:
    """About what an item adds to a session that is offered it and does not use it."""
    kind = KINDS[head.type]
    if head.weights:  # a Rule's text if it is always on, and else its line in the list
        return sum(head.weights.values()) // BYTES_PER_TOKEN
    if kind.callable:
        return head.outline.size // BYTES_PER_TOKEN
    return estimate_tokens(f"{head.relative_name}: {head.description}") if kind.synced else 0


def _nearly_always(
    session: AdminSession, month: Window, heads: Sequence[Head]
) -> list[m.NearlyAlways]:
    found = [
        (head, key, loads)
        for head in heads
        if month.loads(head) >= ENOUGH_TASKS and not head.is_draft
        for key, loads in month.counts([head], sheets.COMPONENT).items()
        if loads >= NEARLY_ALWAYS * month.loads(head)
    ]
    found = sorted(found, key=lambda each: -each[2])[:MOST_LISTED]
    outlines = session.store.texts.load([(head.id, head.outline) for head, _, _ in found])
    return [
        m.NearlyAlways(**named(head), component=key, loads=loads, role_loads=month.loads(head))
        for (head, key, loads), outline in zip(found, outlines, strict=True)
        if any(each["key"] == key and "load_when" in each for each in outline["components"])
    ]


def _reported_by(client: str) -> tuple[str, ...]:
    return CLIENTS[client].reports if client in CLIENTS else ()
