"""The admin operations that list and show items, and the view of an item that all others return."""

from collections.abc import Iterator, Sequence

from apistash.access import permissions, rules
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.kinds import KINDS
from apistash.models.records.core import Connection, Head
from apistash.models.records.proposal import Proposal
from apistash.models.space import Space
from apistash.services.admin.actors import Actors, label_of
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession
from apistash.services.admin.standings import every_connection
from apistash.services.content.lookup import existing_item
from apistash.services.content.models import items as m
from apistash.services.versions.load import definition_of, is_vetted, version_of


def list_content(session: AdminSession, request: m.ListContent) -> m.Items:
    lists, account = session.store.lists, session.account_id
    deleted = {trash.id for trash in lists.trash(account)}
    only = request.space and session.store.read(
        lambda snapshot: session.space(snapshot, request.space)
    )
    page, more = session.page(
        _readable(session, request) if session.member else _every(session, request, only or None),
        request,
        lambda head: (
            head.space.id not in deleted
            and (not only or head.space == only)
            and request.exposed in (None, head.exposed)
            and (not request.awaiting or _may_await(head))
            and not (request.vetted is False and head.vetted)
            and finds(request.query, head.name, head.description)
        ),
    )
    views = [
        view
        for view in views_of(session, page)
        if request.vetted in (None, view.vetted)
        and request.awaiting in (None, bool(view.awaiting or view.waiting))
    ]
    if session.member and more:  # a position holds its space's ID
        label, _, name = more.split(" ", 2)
        more = f"{label} {name}"
    return m.Items(items=views, next_cursor=more)


def _may_await(head: Head) -> bool:
    return bool(head.unreviewed_author or head.proposals or head.left_waiting)


def _every(session: AdminSession, request: m.ListContent, space: Space | None) -> Iterator[Head]:
    if space is None:
        return session.store.lists.heads(session.account_id, request.type, request.cursor)
    return session.store.lists.heads_in(space, request.type, request.cursor.split(" ", 2)[-1])


def _readable(session: AdminSession, request: m.ListContent) -> Iterator[Head]:
    """Lists what a member may read, by space and name, so that a cursor names nothing else."""
    last_label, _, last_name = request.cursor.partition(" ")
    spaces = permissions.known_spaces(session.member) if session.member else []
    for space in sorted(spaces, key=lambda space: space.label):
        if space.label >= last_label:
            after = last_name if space.label == last_label else ""
            for head in session.store.lists.heads_in(space, request.type, after):
                if permissions.may_read(session.principal, head):
                    yield as_shown(session, head)


def as_shown(session: AdminSession, head: Head) -> Head:
    """The head without the fields that only those who manage its space may know."""
    if permissions.manages(session.principal, head.space):
        return head
    head = head.but(latest=head.active, left_waiting=0, proposals={}, unreviewed_author="")
    is_planned = head.space in permissions.planned_spaces(session.principal)
    return head if is_planned else head.but(source="", source_name="", source_digest="")


def get_content(session: AdminSession, request: m.GetContent) -> m.ItemDetail:
    head = existing_item(session, request, request.version)
    definition = definition_of(session.store, head, request.version)
    is_active = (number := request.version or head.active) == head.active
    return m.ItemDetail(
        item=views_of(session, [as_shown(session, head)])[0],
        version=number,
        definition=definition.as_json(),
        digest=definition.digest(),
        upstream=(head if is_active else version_of(session.store, head, number)).upstream,
    )


def list_assignees(session: AdminSession, request: m.OneItem) -> m.Assignees:
    found = assignees(session, existing_item(session, request))
    return m.Assignees(connections=[each.name for each in found], labels=list(map(label_of, found)))


def assignees(session: AdminSession, head: Head) -> list[Connection]:
    connections = every_connection(session) if KINDS[head.type].role else []
    assigned = (each for each in connections if each.assignment and each.assignment.id == head.id)
    return [each for each in assigned if permissions.is_own(session.principal, each.member)]


def views_of(session: AdminSession, heads: Sequence[Head]) -> list[m.ItemView]:
    vetted, actors = is_vetted(session.store, heads), Actors(session)
    views = (view_of(head.but(vetted=each)) for head, each in zip(heads, vetted, strict=True))
    saved = sorted(saved_by_agents(session, *heads), key=lambda proposal: proposal.version)
    waiting = {proposal.item_id: proposal.version for proposal in saved}
    return [
        view.but(saved_by=actors.name(view.awaiting), waiting=waiting.get(view.id, view.waiting))
        for view in views
    ]


def saved_by_agents(session: AdminSession, *heads: Head) -> list[Proposal]:
    """The open proposals that a management tool had to make, even without review."""
    asked = (head for head in heads if rules.needs_approval(head.type, head.space))
    return [p for p in session.store.lists.proposals_on(*asked) if p.by_model and not p.deletes]


def view_of(head: Head) -> m.ItemView:
    named = {"space": head.space.label, "version": head.active, "latest_version": head.latest}
    if KINDS[head.type].callable:
        named["mcp_name"] = mcp_name(head.space, head.name)
    return m.ItemView.model_validate(head.model_dump() | named | {"digest": head.digest})
