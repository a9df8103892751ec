"""What ending a proposal erases, and what publishing a deletion breaks."""

from apistash.access import permissions, review
from apistash.models.kinds import KINDS
from apistash.services.admin.impact_report import Report
from apistash.services.admin.session import AdminSession
from apistash.services.content.impact import deleting
from apistash.services.review import models as m
from apistash.services.review.lookup import find, seen_open


def reject(session: AdminSession, request: m.Decide) -> Report:
    proposal = find(session, request.proposal)[0]
    acts = not proposal.ending and permissions.manages(session.principal, proposal.space)
    return _ending(session, request, "Reject") if acts else Report("")


def withdraw(session: AdminSession, request: m.Decide) -> Report:
    proposal = find(session, request.proposal)[0]
    acts = not proposal.ending and review.is_author(session.principal, proposal)
    return _ending(session, request, "Withdraw") if acts else Report("")


def publish(session: AdminSession, request: m.Publish) -> Report:
    proposal, head = find(session, request.proposal)
    if not (head and proposal.deletes) or proposal.ending or proposal.base != head.active:
        return Report("")
    report = deleting(session, head, purge=proposal.purges, by_thread=proposal.thread)
    report.id = None  # the request itself names one revision
    return report


def _ending(session: AdminSession, request: m.Decide, verb: str) -> Report:
    """Reports a rejection or a withdrawal. It has no ID, as the request names one revision."""
    (proposal, head), part = seen_open(session, request.proposal)
    name = proposal.name if part == "offerer" else head.name
    report = Report(f"{verb} the new {KINDS[head.type].noun} {name}")
    if part == "offerer":
        report.say("erases", "You cannot get its text back afterwards.")
    elif head.is_draft and len(head.proposals) == 1:
        told = "It exists here only as this proposal, so all its text is erased for good."
        report.say("erases", told)
    return report
