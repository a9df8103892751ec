"""Reading one item's source through a management tool, and finding the space that a tool names."""

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.definitions.base import Definition
from apistash.models.errors import Refusal
from apistash.models.kinds import ContentType
from apistash.models.records.core import Action, Head
from apistash.models.space import Space
from apistash.services.call import Call
from apistash.services.content.models import management as m
from apistash.services.versions.load import definition_of, not_found, version_of
from apistash.store.snapshot import Snapshot


def get(
    call: Call, type: ContentType, where: m.Addressed, version: int | None
) -> tuple[Head, Definition]:
    def view(snapshot: Snapshot, caller: Caller) -> tuple[Caller, Head]:
        rules.require_capability(caller, type)
        if isinstance(where, m.Pathed) and not where.team and not caller.own:
            raise Refusal(
                "permission_denied", "This Connection has no space of its own. Name a team."
            )
        space = space_of(snapshot, caller, "update", type, where)
        head = snapshot.head(space, type, where.where()[1]) if space else None
        if head is None or not rules.may_read_source(caller, head, version):
            raise not_found(type)
        return caller, head

    caller, head = call.read(view)
    if version not in (None, head.active):
        saved = version_of(call.store, head, version or 0)
        if not rules.was_live(head, saved) and saved.by != caller.person:
            raise not_found(type)
    return head, definition_of(call.store, head, version)


def space_of(
    snapshot: Snapshot, caller: Caller, action: Action, type: ContentType, where: m.Addressed
) -> Space | None:
    qualifier = where.where()[0]
    if isinstance(where, m.Pathed) and qualifier is None:
        return caller.own
    if qualifier and in_any_team(caller, action, type, where):
        team = snapshot.team(caller.tenant.id, qualifier)
        return team.space if team else None
    return rules.space_named(caller, qualifier)


def in_any_team(caller: Caller, action: Action, type: ContentType, where: m.Addressed) -> bool:
    return where.where()[0] not in (None, "me") and rules.granted_in_every_team(
        caller, action, type
    )
