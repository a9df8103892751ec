"""One proposal, and each step of its review. Every form names the revision that its page showed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from apistash import Json
from apistash.models.errors import Refusal, bad_field
from apistash.operations import AdminRequest, ops
from apistash.services.api.table import OPERATIONS
from apistash.services.review.models import ProposalDetail
from apistash_dashboard.editor import choices, proposals
from apistash_dashboard.pages.item import as_download
from apistash_dashboard.pages.item_lists import where
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, View, Visit

Step = Callable[..., AdminRequest[Any]]


def _show(visit: Visit) -> Reply:
    if not visit.query["id"]:
        return _to_own(visit)
    detail: ProposalDetail = visit.ask(ops.proposals.get(proposal=visit.query["id"].strip()))
    proposal = detail.proposal
    if visit.query["done"] in ("published", "updated") and proposal.state == "withdrawn":
        return redirect(visit.here(id=proposal.id, done="live_already"))
    if visit.query["done"] == "published" and proposal.state != "published":
        return redirect(visit.here(id=proposal.id, done="updated"))  # it was outdated by then
    is_team = proposal.space.startswith("team:")
    teams = [proposal.space.removeprefix("team:")] if is_team else []
    if "widen" in detail.steps and not is_team:
        teams = choices.teams(visit)
    return visit.show(
        "proposal",
        diff=detail,
        reviewed=proposal.space in proposals.reviewed_spaces(visit),
        teams=[team for team in teams if not (proposal.trial and team in proposal.trial.teams)],
        **dict(detail),
    )


def _to_own(visit: Visit) -> Reply:
    """Redirects to the visitor's proposal on an item. The editor cannot know a new one's ID."""
    place, notice = where(visit.query), visit.query.given("done", "again")
    own = proposals.own_on(visit, place["type"], place["space"], place["name"])
    return redirect(
        visit.url("proposal", id=own.id, **notice) if own else visit.url("item", **place, **notice)
    )


def _step(step: Step, done: str, anchor: str = "") -> View:
    return lambda visit: _take(visit, step, done, anchor)


def _bypass(visit: Visit) -> Reply:
    if not (reason := visit.form["reason"].strip()):
        raise bad_field("is required, for the audit log", "reason")
    return _take(visit, partial(ops.proposals.publish, bypass=reason), "published")


def _try(visit: Visit) -> Reply:
    form = visit.form
    request: Json = form.given("team") | ({"stop": True} if "stop" in form else {})
    request |= {"percent": form.number("percent") or 0} if "percent" in form else {}
    return _take(
        visit, partial(ops.proposals.try_, **request), "stopped" if "stop" in form else "trying"
    )


def _take(visit: Visit, step: Step, done: str, anchor: str = "") -> Reply:
    """Takes a step. A comment that was typed anywhere on the page goes with it."""
    request = step(proposal=(id := visit.form["proposal"]))
    typed = (visit.form[name].strip() for name in ("comment", "why"))
    comment = "\n\n".join(filter(None, typed))
    if comment and "comment" in OPERATIONS[request.operation].request.model_fields:
        request = request.but(comment=comment)
    elif comment and visit.form["nonce"]:  # the same comment twice is stored once
        visit.ask(ops.proposals.comment(proposal=id, comment=comment))
    return write(visit, request, done, _page(visit) + anchor)


def _page(visit: Visit) -> str:
    return visit.url("proposal", id=visit.form["proposal"])


def _download(visit: Visit) -> Reply:
    detail = visit.ask(ops.proposals.get(proposal=visit.query["id"]))
    if detail.proposal.id != visit.query["id"]:
        raise Refusal("version_conflict", f"It has been revised. Read {detail.proposal.id} first.")
    return as_download(visit, proposals.Proposed.of(detail))


ONE = Page(
    _show,
    comment=_step(ops.proposals.comment, "commented", "#comments"),
    approve=_step(ops.proposals.approve, "proposal_approved"),
    reject=_step(ops.proposals.reject, "proposal_rejected"),
    withdraw=_step(ops.proposals.withdraw, "withdrawn"),
    update=_step(ops.proposals.update, "updated"),
    publish=_step(ops.proposals.publish, "published"),
    bypass=_bypass,
    trial=_try,
)
DOWNLOAD = Page(_download)
