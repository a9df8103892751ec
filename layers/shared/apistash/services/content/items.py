"""Content of every type, as administrators read and change it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from apistash.access import permissions, review, rules
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.errors import Refusal, bad_field
from apistash.models.fields import NOUNS
from apistash.models.kinds import KINDS
from apistash.models.records.core import Connection, Head
from apistash.models.records.proposal import Proposal
from apistash.models.space import Space
from apistash.services.admin.actors import Actors, label_of
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, no_such, require_same
from apistash.services.admin.standings import every_connection
from apistash.services.author import Author
from apistash.services.content import exposure
from apistash.services.content.models import items as m
from apistash.services.review.lookup import open_proposal
from apistash.services.review.propose import Change, propose
from apistash.services.versions import edits, rollback
from apistash.services.versions.compare import (
    changes_to_runnable,
    compare,
    replaced_by,
    runnable_in,
)
from apistash.services.versions.diff import Diff
from apistash.services.versions.load import definition_of, is_vetted, version_of
from apistash.store.snapshot import Snapshot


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
    """What a member may read, by space and name. Nothing else leaves a trace in the cursor."""
    last_label, _, last_name = request.cursor.partition(" ")
    spaces = permissions.known_spaces(session.member) if session.member else []
    for space in sorted(spaces, key=lambda space: space.label):
        if space.label >= last_label:
            after = last_name if space.label == last_label else ""
            for head in session.store.lists.heads_in(space, request.type, after):
                if permissions.may_read(session.principal, head):
                    yield as_shown(session, head)


def as_shown(session: AdminSession, head: Head) -> Head:
    """Without what only those who manage its space may know."""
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


def put_content(session: AdminSession, request: m.PutContent) -> m.ItemWritten:
    definition = model_of(request.type).parse(request.definition)
    space, old = find_item(session, request)
    if old is None and request.expected_version:
        raise _no_such(request)
    if old:
        if request.expected_version == 0:
            edits.require_free(old)
        edits.require_version(old, request.expected_version or old.active)
    digest = definition.named(old.name if old else request.name).digest()
    settings = request.given("source", "source_name") | _as_listed(request, digest)
    if settings:
        settings["source_digest"] = digest
    settings |= exposure.sharing(session, request.type, space, old, request)
    of_its_file = dict(settings)
    if old is None or request.exposed is not None:
        settings |= exposure.decided(session, old, request.exposed is not False)
    author = bypassing(session, request)
    upstream = request.upstream
    differs = not old or digest != old.digest or (upstream and upstream.is_news_to(old.upstream))
    reviewed = author.account.approvals_in(space) and not author.bypass
    if differs and (reviewed or request.propose or request.proposal):
        on_publishing = request.given("exposed") | of_its_file
        change = Change(definition, request.note, request.files, on_publishing, upstream=upstream)
        return _propose(session, request, space, old, change)
    if differs:
        settings |= exposure.until_reviewed(session, request.type, old)
    saving: dict[str, Any] = {"contents": request.files, "upstream": upstream, **settings}
    if old is None:
        place = (space, request.type, request.name)
        return _written(None, edits.create(author, *place, definition, request.note, **saving))
    return _written(old, edits.revise(author, old, definition, request.note, **saving))


def _as_listed(request: m.PutContent, digest: str) -> dict[str, Any]:
    """The marks of an item that a workspace file lists. One file owns it at a time."""
    if not request.managed:
        return {}
    own = request.in_space_file
    return {"managed": not own, "in_space_file": own, "applied": digest}


def bypassing(session: AdminSession, request: m.Reviewable) -> Author:
    """An admin's `apply`, which git has reviewed, and an admin's stated reason need no review."""
    if request.bypass:
        review.require_bypasser(session.principal)
    if session.member or review.may_be_an_agent(session.principal):
        return session.author
    return replace(session.author, bypass=request.bypass or "apply" * request.managed)


def _propose(
    session: AdminSession, request: m.PutContent, space: Space, old: Head | None, change: Change
) -> m.ItemWritten:
    place = (space, request.type, old.name if old else request.name)
    revising = open_proposal(session, request.proposal) if request.proposal else None
    if revising and (revising.head.space, revising.head.type, revising.head.name) != place:
        raise bad_field("is a proposal for another item", "proposal")
    found, changed = propose(session.author, session.principal, place, change, old, revising)
    return m.ItemWritten(item=view_of(found.head), changed=changed, proposal=found.proposal.id)


def expose_content(session: AdminSession, request: m.ExposeContent) -> m.ItemWritten:
    head = existing_item(session, request)
    require_digest(head, head.digest, request.expected_digest)
    decided = edits.configure(
        session.author, head, **exposure.decided(session, head, request.exposed)
    )
    return _written(head, decided)


def set_content(session: AdminSession, request: m.SetContent) -> m.ItemWritten:
    head = existing_item(session, request)
    settings = exposure.sharing(session, head.type, head.space, head, request)
    return _written(head, edits.configure(session.author, head, **settings))


def require_digest(head: Head, digest: str, expected: str | None) -> None:
    if expected not in (None, digest):
        told = "It has changed since it was reviewed. Read it again."
        raise Refusal("version_conflict", told, current_version=head.active)


def activate_content(session: AdminSession, request: m.ActivateContent) -> m.ItemWritten:
    head = existing_item(session, request)
    if request.version != head.active:
        edits.require_version(head, request.expected_version or head.active)
    hidden = exposure.until_reviewed(session, head.type, head)
    return _written(head, edits.activate(session.author, head, request.version, **hidden))


def rename_content(session: AdminSession, request: m.RenameContent) -> m.ItemWritten:
    head = existing_item(session, request)
    permissions.require_not_hidden_by_admin(session.principal, head, "rename")
    model_of(head.type).check_name(request.new_name)
    edits.require_version(head, request.expected_version or head.active)
    taken = session.store.read(
        lambda s: s.head(head.space, head.type, request.new_name, drafts=True)
    )
    of_its_file = request.given("source", "source_name")
    return _written(
        head, edits.rename(session.author, head, request.new_name, taken, **of_its_file)
    )


def list_assignees(session: AdminSession, request: m.OneItem) -> m.Assignees:
    found = assignees(session, existing_item(session, request))
    return m.Assignees(connections=[each.name for each in found], labels=list(map(label_of, found)))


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


def _written(old: Head | None, new: Head) -> m.ItemWritten:
    return m.ItemWritten(item=view_of(new), changed=new != old)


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
        raise _no_such(request)
    return head


def _no_such(request: m.OneItem) -> Refusal:
    return no_such(
        NOUNS[request.type], f"{request.space}/{request.name}" if request.space else request.name
    )


def assignees(session: AdminSession, head: Head) -> list[Connection]:
    connections = every_connection(session) if KINDS[head.type].role else []
    assigned = (each for each in connections if each.assignment and each.assignment.id == head.id)
    return [each for each in assigned if permissions.is_own(session.principal, each.member)]
