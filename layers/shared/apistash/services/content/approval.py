"""Approves or rejects what an agent saved, given the item's name and not a proposal's ID."""

from apistash.access import permissions, review
from apistash.models.errors import Refusal
from apistash.models.records.core import Head
from apistash.services.admin.session import AdminSession
from apistash.services.content import exposure
from apistash.services.content.lookup import existing_item, require_digest
from apistash.services.content.models import items as m
from apistash.services.content.views import saved_by_agents, views_of
from apistash.services.review import decide, format_2
from apistash.services.review.opened import Open
from apistash.services.versions import edits
from apistash.services.versions.load import version_of


def approve_content(session: AdminSession, request: m.ReviewContent) -> m.ItemWritten:
    """Approves a version. If it is a proposal's and needs no more approvals, publishes it."""
    head, who = _as_read(session, request), session.principal
    if request.version == head.active:
        exposure.require_approver(session, head)
        session.require_in_person("review")
        new = edits.vet(session.author, head)
        return m.ItemWritten(item=views_of(session, [new])[0], changed=new != head)
    if (found := _proposing(session, head, request.version)) is None:
        raise _not_under_review(head)
    id = found.proposal.id
    permissions.require_deciding(who, head)
    review.require_approver(who, session.author.account, found.proposal)
    if found.outdated:
        told = f"Another version went live since. Merge the two: `apistash proposals update {id}`."
        raise Refusal("version_conflict", told, current_version=head.active)
    session.require_in_person(f"proposal?id={id}")
    after = decide.approve_and_publish(session.author, found, review.person_of(who))
    return m.ItemWritten(
        item=views_of(session, [after.head])[0],
        changed=after != found,
        proposal=None if after.proposal.ending else id,
    )


def reject_content(session: AdminSession, request: m.ReviewContent) -> m.ItemWritten:
    head = _as_read(session, request)
    if found := _proposing(session, head, request.version):
        by = review.person_of(session.principal)
        head = decide.end(session.author, found, "rejected", by, None).head
    elif not _is_given_up(session, head, request.version):
        raise _not_under_review(head)
    return m.ItemWritten(item=views_of(session, [head])[0], changed=found is not None)


def _as_read(session: AdminSession, request: m.ReviewContent) -> Head:
    head = existing_item(session, request)
    digest = version_of(session.store, head, request.version).digest
    require_digest(head, digest, request.expected_digest)
    return format_2.convert(session.store, head)


def _proposing(session: AdminSession, head: Head, version: int) -> Open | None:
    found = (each for each in saved_by_agents(session, head) if each.version == version)
    return next((Open(each, head) for each in found), None)


def _is_given_up(session: AdminSession, head: Head, version: int) -> bool:
    """Whether the version was never live and is no longer proposed, as after a rejection."""
    in_use = (head.active, *(each.version for each in session.store.lists.proposals_on(head)))
    return version not in in_use and version_of(session.store, head, version).held


def _not_under_review(head: Head) -> Refusal:
    told = "That version is not the one under review any more. Read it again."
    return Refusal("version_conflict", told, current_version=head.active)
