"""Finds the version that a rollback goes to: the one that the active version replaced.

A version can go live more than once. What counts is the last time that it replaced an older one,
so rolling back twice goes further back, and never returns to the version that was just given up.
"""

from datetime import timedelta
from itertools import islice, takewhile

from apistash.access import rules
from apistash.models.records.core import Head
from apistash.services.admin.audit import Trail
from apistash.services.admin.session import SCANNED_PER_PAGE, AdminSession
from apistash.services.versions.load import version_of


def made_active_over(session: AdminSession, head: Head) -> int:
    """The version that the active one replaced, if it went live after it was saved. Else 0."""
    saved_at = version_of(session.store, head, head.active).at
    if head.updated_at == saved_at:
        return 0
    lists, anchor = session.store.lists, session.author.entry("", "", head)
    start = lists.position(anchor.but(at=head.updated_at + timedelta(minutes=1)))
    log = islice(lists.audit(session.account_id, start), SCANNED_PER_PAGE)
    for entry in filter(Trail.of(head).follows, takewhile(lambda e: e.at >= saved_at, log)):
        number, was = entry.details.get("version"), entry.details.get("was")
        if number == head.active and isinstance(was, int) and was < head.active:
            return was
    return 0


def target(session: AdminSession, head: Head, replaced: int) -> int:
    """Goes back from `replaced` to a version that was live in this space. 0 if there is none."""
    while replaced >= max(head.first_live, 1):
        if rules.was_live(head, version := version_of(session.store, head, replaced)):
            return replaced
        replaced = version.based_on or replaced - 1
    return 0
