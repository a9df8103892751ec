"""Turns 30 days of usage into things to do."""

from collections.abc import Sequence

from apistash.access import rules
from apistash.analysis.tokens import estimate_tokens
from apistash.models.kinds import KINDS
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
    unused = [
        m.Unused(**named(head), tokens=session_tokens(head), updated_at=head.updated_at)
        for head in heads
        if head.exposed and not month.is_used(head)
    ]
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
        unused=sorted(unused, key=lambda each: -each.tokens)[:MOST_LISTED],
        unused_count=len(unused),
        unused_tokens=sum(each.tokens for each in unused),
        nearly_always=_nearly_always(session, month, heads),
        idle_keys=sorted(idle, key=lambda use: use.last_used or use.created_at)[:MOST_LISTED],
        idle_count=len(idle),
    )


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
