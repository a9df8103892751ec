"""Lists proposals, each as its reviewers, its authors or those in its trial may see it."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from apistash.access import review
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.admin.session import AdminSession
from apistash.services.review import format_2
from apistash.services.review import models as m
from apistash.services.review.offers import can_approve
from apistash.services.review.opened import Open
from apistash.services.review.trials import trial_of

HEADS_PER_READ = 100


def list_proposals(session: AdminSession, request: m.ListProposals) -> m.Proposals:
    format_2.convert_all(session.store, session.author.account)
    found = list(islice(_seen(session, request), request.limit + 1))
    page = found[: request.limit]
    spaces = session.store.lists.existing(proposal.space for proposal, _ in page)
    views = [view_of(session, *each) for each in page if each[0].space.id in spaces]
    more = page[-1][0].thread if len(found) > len(page) else None
    return m.Proposals(items=views, next_cursor=more)


def _seen(
    session: AdminSession, request: m.ListProposals
) -> Iterator[tuple[Proposal, Head | None]]:
    lists, account, who = session.store.lists, session.account_id, session.principal
    possible = (
        each
        for each in lists.proposals(account, request.cursor, closed=request.closed)
        if request.space in (None, each.space.label)
        if session.knows(each.space) or review.is_author(who, each)
    )
    while some := list(islice(possible, HEADS_PER_READ)):
        heads = lists.heads_at(lists.pointers_to(account, {p.item_id for p in some}).values())
        pairs = ((each, heads.get(each.item_id)) for each in some)
        yield from (pair for pair in pairs if review.part_of(who, *pair))


def view_of(session: AdminSession, proposal: Proposal, head: Head | None) -> m.ProposalView:
    account, who = session.author.account, session.principal
    found = Open(proposal, head) if head and not proposal.ending else None
    state: Literal["open", "approved"] = (
        "approved" if review.is_approved(account, proposal) else "open"
    )
    # An author who proposes a change that they could have saved wants somebody else's approval.
    is_asked = can_approve(who, account, proposal) and (
        proposal.by_model or not review.is_author(who, proposal)
    )
    part = review.part_of(who, proposal, head)
    # A version's number would tell how many versions they cannot read.
    is_numbered = part == "reviewer" or not proposal.suggested or proposal.ending == "published"
    return m.ProposalView(
        id=proposal.id,
        type=proposal.type,
        space=proposal.space.label,
        name=head.name if head and part != "offerer" else proposal.name,
        author=proposal.authors[0].name,
        authors=[each.name for each in proposal.authors],
        state=proposal.ending or state,
        deletes=proposal.deletes,
        purges=proposal.purges,
        version=proposal.version if is_numbered else 0,
        suggested=proposal.suggested,
        base=proposal.base,
        outdated=bool(found and found.outdated) and part != "offerer",
        approvals=[each.name for each in review.approvers(account, proposal)],
        approvals_needed=review.approvals_needed(account, proposal),
        trial=_trial(found) if found else None,
        note=proposal.note,
        at=proposal.at,
        comment_count=len(proposal.comments),
        yours=review.is_author(who, proposal),
        awaits_you=bool(found and state == "open" and is_asked),
    )


def _trial(found: Open) -> m.TrialView | None:
    if (trial := trial_of(found)) is None:
        return None
    return m.TrialView(
        people=list(trial.people.values()),
        teams=[t.name for t in trial.teams],
        percent=trial.percent,
    )
