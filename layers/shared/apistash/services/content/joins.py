"""Which Rules join an Agent, and which Agents a Rule joins."""

from apistash.access import permissions, rules
from apistash.models.errors import bad_field
from apistash.models.kinds import JOINING_TYPES, KINDS, ROLE_TYPES, ContentType
from apistash.models.records.core import Head
from apistash.services.admin.session import AdminSession
from apistash.services.content.lookup import existing_item
from apistash.services.content.models import items as m
from apistash.services.content.views import as_shown, view_of
from apistash.services.session.joining import joining

MAX_ITEMS = 500


def list_joined(session: AdminSession, request: m.OneItem) -> m.Joined:
    """Lists the exposed Rules that join an Agent, or the exposed Agents that a Rule joins."""
    if request.type not in (types := [*ROLE_TYPES, *JOINING_TYPES]):
        raise bad_field(f"must be {' or '.join(types)}", "type")
    found = joined_to(session, existing_item(session, request))
    views = [view_of(as_shown(session, head)) for head in found[:MAX_ITEMS]]
    return m.Joined(items=views, more_items=len(found[MAX_ITEMS:]))


def joined_to(session: AdminSession, head: Head) -> list[Head]:
    if KINDS[head.type].role:
        others = _seen_beside(session, head, JOINING_TYPES)
        return [rule for rule, _ in joining(session.store, others, head.relative_name)]
    [outline] = session.store.texts.load([(head.id, head.outline)])
    others = _seen_beside(session, head, ROLE_TYPES)
    return [agent for agent in others if rules.joins(outline["agents"], agent.relative_name)]


def _seen_beside(session: AdminSession, head: Head, types: list[ContentType]) -> list[Head]:
    """The exposed items that a caller could see beside this one. Nobody sees two private spaces."""
    return [
        other
        for type in types
        for other in session.heads(type)
        if other.exposed
        and permissions.may_read(session.principal, other)
        and (other.space == head.space or not other.space.kind == head.space.kind == "user")
    ]
