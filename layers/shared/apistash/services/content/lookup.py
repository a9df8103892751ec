"""Finds the item that an admin operation names, if the caller may read it."""

from apistash.access import permissions
from apistash.models.errors import Refusal
from apistash.models.fields import NOUNS
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.admin.session import AdminSession, no_such, require_same
from apistash.services.content.models import items as m
from apistash.services.content.models.suggestions import Subject
from apistash.store.snapshot import Snapshot


def find_item(session: AdminSession, request: m.OneItem) -> tuple[Space, Head | None]:
    def view(snapshot: Snapshot) -> tuple[Space, Head | None]:
        space = session.space(snapshot, request.space)
        if session.permission == "plan":
            permissions.require_planning(session.principal, space)
        elif session.permission != "read content":
            permissions.require_managing(session.principal, space)
        head = snapshot.head(space, request.type, request.name)
        if request.id and (moved := snapshot.head_by_id(space.account, request.id)):
            head = moved if (moved.type, moved.space) == (request.type, space) else head
        if head and not permissions.may_read(session.principal, head):
            head = None
        require_same(request.id, head.id if head else None, NOUNS[request.type], request.name)
        return space, head

    return session.store.read(view)


def existing_item(session: AdminSession, request: m.OneItem, version: int | None = None) -> Head:
    head = find_item(session, request)[1]
    if head is None or not permissions.may_read(session.principal, head, version):
        raise no_such_item(request)
    return head


def no_such_item(request: m.OneItem | Subject) -> Refusal:
    return no_such(
        NOUNS[request.type], f"{request.space}/{request.name}" if request.space else request.name
    )


def require_digest(head: Head, digest: str, expected: str | None) -> None:
    if expected not in (None, digest):
        told = "It has changed since it was reviewed. Read it again."
        raise Refusal("version_conflict", told, current_version=head.active)
