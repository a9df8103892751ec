"""The admin operations on proposals, and on which spaces have review."""

from dataclasses import replace

from apistash.access import permissions, review
from apistash.models.errors import Refusal
from apistash.models.records.core import Review
from apistash.models.records.proposal import Ending
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession, teams_named
from apistash.services.review import decide, trials
from apistash.services.review import models as m
from apistash.services.review.lookup import find, left_to_reviewers, open_proposal, seen_open
from apistash.services.review.offers import may_try_on_oneself, may_widen
from apistash.services.review.opened import Open
from apistash.services.review.proposal_views import view_of


def get_review(session: AdminSession, _: models.InAccount) -> m.Reviews:
    settings = session.author.account.review
    known = session.store.lists.existing(e.space for e in settings if session.knows(e.space))
    specs = (
        m.ReviewSpec(space=e.space.label, approvals=e.approvals)
        for e in settings
        if e.space.id in known
    )
    return m.Reviews(spaces=list(specs))


def set_review(session: AdminSession, request: m.SetReview) -> models.Changed:
    author, wanted = session.author, {each.space: each.approvals for each in request.spaces}
    now = get_review(session, request).spaces
    if request.only:
        wanted = {space: n for space, n in wanted.items() if space == request.only}
        wanted |= {each.space: each.approvals for each in now if each.space != request.only}
    if wanted:
        session.require_organization("review")
    teams = teams_named(session, [label[5:] for label in wanted if label.startswith("team:")])
    spaces = [space for space in (author.account.tenant.space, *teams) if space.label in wanted]
    settings = [Review(space=space, approvals=wanted[space.label]) for space in spaces]
    if settings == author.account.review:
        return models.Changed(changed=False)
    if any(wanted.get(each.space, 0) < each.approvals for each in now):  # it skips review too
        session.require_in_person("review")
    transaction = author.begin()
    transaction.put(author.account.but(review=settings))
    author.commit(transaction, "account.review", request.account, approvals=dict(wanted))
    return models.Changed(changed=True)


def add_comment(session: AdminSession, request: m.AddComment) -> m.ProposalChanged:
    (found, part), by = seen_open(session, request.proposal), review.person_of(session.principal)
    new = decide.comment(session.author, found, by, request.comment, reviews=part == "reviewer")
    return _changed(session, found, new)


def approve(session: AdminSession, request: m.Decide) -> m.ProposalChanged:
    found, by = open_proposal(session, request.proposal), review.person_of(session.principal)
    review.require_approver(session.principal, session.author.account, found.proposal)
    if by not in found.proposal.approvals:
        session.require_in_person(f"proposal?id={request.proposal}")
    return _changed(session, found, decide.approve(session.author, found, by, request.comment))


def reject(session: AdminSession, request: m.Decide) -> m.ProposalChanged:
    if done := _ended_so(session, request, "rejected"):
        return done
    found, by = open_proposal(session, request.proposal), review.person_of(session.principal)
    permissions.require_managing(session.principal, found.proposal.space)
    return _changed(
        session, found, decide.end(session.author, found, "rejected", by, request.comment)
    )


def withdraw(session: AdminSession, request: m.Decide) -> m.ProposalChanged:
    if done := _ended_so(session, request, "withdrawn"):
        return done
    found, by = seen_open(session, request.proposal)[0], review.person_of(session.principal)
    if not review.is_author(session.principal, found.proposal):
        raise Refusal(
            "permission_denied", "Only its authors can withdraw it. A reviewer can reject it."
        )
    return _changed(
        session, found, decide.end(session.author, found, "withdrawn", by, request.comment)
    )


def update(session: AdminSession, request: m.OneProposal) -> m.ProposalChanged:
    found = open_proposal(session, request.proposal)
    new = decide.bring_up_to_date(session.author, found) if found.outdated else found
    return _changed(session, found, new)


def publish(session: AdminSession, request: m.Publish) -> m.ProposalChanged:
    """Publishes a proposal. If it is outdated, it is merged instead, and stays open."""
    if done := _ended_so(session, request, "published"):
        return done
    found, author = open_proposal(session, request.proposal), session.author
    if found.proposal.deletes:
        permissions.require_not_hidden_by_admin(session.principal, found.head, "delete")
    if request.bypass:
        review.require_bypasser(session.principal)
        session.require_in_person(f"proposal?id={request.proposal}")
        author = replace(author, bypass=request.bypass)
    elif not review.is_approved(author.account, found.proposal):
        given = review.approvers(author.account, found.proposal)
        more = review.approvals_needed(author.account, found.proposal) - len(given)
        noun = "approval" if more == 1 else "approvals"
        raise Refusal("permission_denied", f"It needs {more} more {noun} first.")
    act = decide.bring_up_to_date if found.outdated else decide.publish
    return _changed(session, found, act(author, found))


def try_out(session: AdminSession, request: m.Try) -> m.ProposalChanged:
    found, author = open_proposal(session, request.proposal), session.author
    if found.proposal.deletes:
        raise Refusal("invalid_params", "A deletion has no version to try.")
    if (request.team or request.percent) and not may_widen(session.principal, found):
        raise left_to_reviewers()
    if request.stop:
        new = trials.stop(author, found)
    elif request.team:
        new = trials.on_team(author, found, *teams_named(session, [request.team]))
    elif request.percent:
        new = trials.on_percent(author, found, request.percent)
    elif session.is_operator:
        raise Refusal("invalid_params", "The operator has no Connection of its own to try it on.")
    elif not may_try_on_oneself(session.principal, found):
        raise Refusal("invalid_params", "Another team's item is served only at its active version.")
    else:
        new = trials.on_oneself(author, found, review.person_of(session.principal))
    return _changed(session, found, new)


def _ended_so(
    session: AdminSession, request: m.OneProposal, ending: Ending
) -> m.ProposalChanged | None:
    """If this revision has already ended in this way, the answer to the repeated request."""
    proposal, head = find(session, request.proposal)
    if (proposal.id, proposal.ending) != (request.proposal, ending):
        return None
    return m.ProposalChanged(proposal=view_of(session, proposal, head), changed=False)


def _changed(session: AdminSession, old: Open, new: Open) -> m.ProposalChanged:
    return m.ProposalChanged(proposal=view_of(session, *new), changed=new != old)
