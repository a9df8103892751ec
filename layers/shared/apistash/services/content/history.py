"""The admin operations that list and compare an item's versions, and say what one can run."""

from apistash.access import permissions, rules
from apistash.models.kinds import KINDS
from apistash.services.admin.actors import Actors
from apistash.services.admin.session import AdminSession
from apistash.services.content.lookup import existing_item
from apistash.services.content.models import items as m
from apistash.services.versions import rollback
from apistash.services.versions.compare import (
    changes_to_runnable,
    compare,
    replaced_by,
    runnable_in,
)
from apistash.services.versions.diff import Diff
from apistash.services.versions.load import definition_of


def list_history(session: AdminSession, request: m.ListHistory) -> m.History:
    head = existing_item(session, request)
    versions = session.store.lists.versions(head.id, request.cursor)
    page, more = session.page(versions, request, lambda version: version.number <= head.latest)
    actors = Actors(session)
    views = [
        m.VersionView(
            version=v.number,
            active=v.number == head.active,
            author=v.author,
            who=actors.name(v.author, person=v.by),
            at=v.at,
            note=v.note,
            held=not rules.was_live(head, v),
            based_on=v.based_on,
        )
        for v in page
    ]
    replaced = 0 if request.cursor else replaced_by(session, head, head.active)
    return m.History(
        items=views, next_cursor=more, rollback_to=rollback.target(session, head, replaced)
    )


def diff_content(session: AdminSession, request: m.DiffContent) -> Diff:
    head = existing_item(session, request)
    return compare(session, head, request.old, request.new or head.active)


def list_runnable(session: AdminSession, request: m.GetContent) -> m.Runnable:
    head = existing_item(session, request, request.version)
    definition = definition_of(session.store, head, request.version)
    parts, replaced = runnable_in(session, head, definition), 0
    if KINDS[head.type].is_program and permissions.manages(session.principal, head.space):
        replaced = replaced_by(session, head, request.version or head.active)
    changes = changes_to_runnable(session, head, replaced, definition, parts)
    return m.Runnable(parts=parts, changes=changes)
