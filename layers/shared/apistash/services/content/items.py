"""The admin operations that save, expose, share, roll back and rename an item of any type."""

from dataclasses import replace
from typing import Any

from apistash.access import permissions, review
from apistash.models.definitions.by_type import model_of
from apistash.models.errors import bad_field
from apistash.models.kinds import SHARING
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.admin.session import AdminSession
from apistash.services.author import Author
from apistash.services.content import exposure
from apistash.services.content.lookup import existing_item, find_item, no_such_item, require_digest
from apistash.services.content.models import items as m
from apistash.services.content.views import view_of
from apistash.services.review.lookup import open_proposal
from apistash.services.review.propose import propose
from apistash.services.review.revise import Change
from apistash.services.versions import edits


def put_content(session: AdminSession, request: m.PutContent) -> m.ItemWritten:
    definition = model_of(request.type).parse(request.definition)
    space, old = find_item(session, request)
    if old is None and request.expected_version:
        raise no_such_item(request)
    if old:
        edits.require_version(old, request.expected_version)
    digest = definition.named(old.name if old else request.name).digest()
    settings = request.given("source", "source_name") | _as_listed(request, digest)
    if settings:
        settings["source_digest"] = digest
    of_its_file = dict(settings)
    settings |= exposure.sharing(session, request.type, space, old, request)
    if old is None or request.exposed is not None:
        settings |= exposure.decided(session, old, request.exposed is not False)
    author = bypassing(session, request)
    upstream = request.upstream
    differs = not old or digest != old.digest or (upstream and upstream.is_news_to(old.upstream))
    reviewed = author.account.approvals_in(space) and not author.bypass
    if differs and (reviewed or request.propose or request.proposal):
        on_publishing = request.given("exposed", *SHARING) | of_its_file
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
    """The author, marked if their write skips review.

    An admin skips it by giving a reason, or with `apply`, whose files were reviewed in git.
    """
    if request.bypass:
        review.require_bypasser(session.principal)
    if session.member or review.may_be_an_agent(session.principal):
        return session.author
    return replace(session.author, bypass=request.bypass or ("apply" if request.managed else ""))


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


def activate_content(session: AdminSession, request: m.ActivateContent) -> m.ItemWritten:
    head = existing_item(session, request)
    if request.version != head.active:
        edits.require_version(head, request.expected_version)
    hidden = exposure.until_reviewed(session, head.type, head)
    return _written(head, edits.activate(session.author, head, request.version, **hidden))


def rename_content(session: AdminSession, request: m.RenameContent) -> m.ItemWritten:
    head = existing_item(session, request)
    permissions.require_not_hidden_by_admin(session.principal, head, "rename")
    model_of(head.type).check_name(request.new_name)
    edits.require_version(head, request.expected_version)
    taken = session.store.read(
        lambda s: s.head(head.space, head.type, request.new_name, drafts=True)
    )
    of_its_file = request.given("source", "source_name")
    return _written(
        head, edits.rename(session.author, head, request.new_name, taken, **of_its_file)
    )


def _written(old: Head | None, new: Head) -> m.ItemWritten:
    return m.ItemWritten(item=view_of(new), changed=new != old)
