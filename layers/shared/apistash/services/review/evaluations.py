"""Attaches an evaluation to a proposal's revision. The server takes the scores on trust."""

import hashlib

from apistash.access import review
from apistash.analysis.credentials import require_none, texts_of
from apistash.analysis.verdict import most_changed, summary_of
from apistash.models.errors import Refusal
from apistash.models.evaluation import Evaluation, Report
from apistash.models.kinds import KINDS
from apistash.models.records.core import now
from apistash.services.admin.session import AdminSession
from apistash.services.review import decide
from apistash.services.review import models as m
from apistash.services.review.lookup import open_proposal
from apistash.services.review.proposal_views import view_of

MAX_BYTES, MOST_OF_A_PERSON = 64_000, 10
_SOME_LEFT_OUT = "Some checks or runs. The list is no longer kept."


class Attach(m.OneProposal):
    report: Report


def attach(session: AdminSession, request: Attach) -> m.ProposalChanged:
    """Attaches a report. The server works out the verdict, so it always fits the scores."""
    found, report = open_proposal(session, request.proposal), request.report
    proposal = found.proposal
    if not (kind := KINDS[proposal.type]).synced:
        raise Refusal("invalid_params", f"A {kind.noun} cannot be evaluated.")
    new = Evaluation(
        author=review.person_of(session.principal).name,
        at=now(),
        on_revision=proposal.revisions,
        digest=hashlib.sha256(report.as_bytes()).hexdigest()[:16],
        runner=report.runner,
        model=report.model,
        source=report.source,
        summary=summary_of(report.cases),
        changed=most_changed(report.cases),
        left_out=report.left_out,
    )
    require_none(texts_of(new.model_dump(mode="json"), ("report",), with_names=False), ())
    own = [each for each in proposal.evaluations if each.author == new.author]
    if any((each.on_revision, each.digest) == (new.on_revision, new.digest) for each in own):
        return m.ProposalChanged(proposal=view_of(session, *found), changed=False)
    kept = _within_bounds([*_making_room(proposal.evaluations, own, new), new])
    found = decide.record(session.author, found, proposal.but(evaluations=kept), "evaluate")
    return m.ProposalChanged(proposal=view_of(session, *found), changed=True)


def _making_room(
    every: list[Evaluation], own: list[Evaluation], new: Evaluation
) -> list[Evaluation]:
    """Drops the person's oldest evaluation if they are at their limit.

    It never drops one of the current revision, or more runs could hide a bad result.
    """
    if len(own) < MOST_OF_A_PERSON:
        return every
    if own[0].on_revision == new.on_revision:
        told = f"You have attached {MOST_OF_A_PERSON} evaluations to this revision, the limit."
        raise Refusal("limit_exceeded", told)
    return [each for each in every if each is not own[0]]


def _within_bounds(evaluations: list[Evaluation]) -> list[Evaluation]:
    """Drops the oldest evaluations' texts until all fit. Each keeps its verdict."""
    excess = sum(len(each.as_bytes()) for each in evaluations) - MAX_BYTES
    kept = []
    for each in evaluations:
        cases = list(each.changed)
        while cases and excess > 0:
            excess -= len(cases.pop().as_bytes())
        shorter = each.but(changed=cases)
        if excess > 0 and each.left_out:
            size, shorter = len(shorter.as_bytes()), shorter.but(left_out=[_SOME_LEFT_OUT])
            excess -= size - len(shorter.as_bytes())
        kept.append(shorter)
    if excess > 0:
        raise Refusal("limit_exceeded", "A proposal's evaluations can take 64 KB in all.")
    return kept
