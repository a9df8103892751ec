"""One proposal, and each step of its review. Every form names the revision that its page showed."""

from apistash import Json
from apistash.models.errors import Refusal, bad_field
from apistash.services.api.table import OPERATIONS
from apistash.services.review.models import ProposalDetail
from apistash_dashboard.editor import choices, proposals
from apistash_dashboard.pages.item import as_download
from apistash_dashboard.pages.item_lists import where
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, View, Visit


def _show(visit: Visit) -> Reply:
    if not visit.query["id"]:
        return _to_own(visit)
    detail: ProposalDetail = visit.ask("proposals/get", proposal=visit.query["id"].strip())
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
        teams=[team for team in teams if not (proposal.trial and team in proposal.trial.teams)],
        **dict(detail),
    )


def _to_own(visit: Visit) -> Reply:
    """The editor leads here by the item's name, as a new proposal's ID is not known beforehand."""
    place, notice = where(visit.query), visit.query.given("done", "again")
    own = proposals.own_on(visit, place["type"], place["space"], place["name"])
    return redirect(
        visit.url("proposal", id=own.id, **notice) if own else visit.url("item", **place, **notice)
    )


def _step(done: str, anchor: str = "") -> View:
    """The operation that the form is named after."""
    return lambda visit: _take(visit, f"proposals/{visit.form['do']}", {}, done, anchor)


def _bypass(visit: Visit) -> Reply:
    if not (reason := visit.form["reason"].strip()):
        raise bad_field("is required, for the audit log", "reason")
    return _take(visit, "proposals/publish", {"bypass": reason}, "published")


def _try(visit: Visit) -> Reply:
    form = visit.form
    request = form.given("team") | ({"stop": True} if "stop" in form else {})
    request |= {"percent": form.number("percent") or 0} if "percent" in form else {}
    return _take(visit, "proposals/try", request, "stopped" if "stop" in form else "trying")


def _take(visit: Visit, operation: str, request: Json, done: str, anchor: str = "") -> Reply:
    """Takes a step. A comment that was typed anywhere on the page goes with it."""
    shown = {"proposal": visit.form["proposal"]}
    typed = (visit.form[name].strip() for name in ("comment", "why"))
    comment = "\n\n".join(filter(None, typed))
    if comment and "comment" in OPERATIONS[operation].request.model_fields:
        request |= {"comment": comment}
    elif comment and visit.form["nonce"]:  # the same comment twice is stored once
        visit.ask("proposals/comment", comment=comment, **shown)
    return write(visit, operation, shown | request, done, _page(visit) + anchor)


def _page(visit: Visit) -> str:
    return visit.url("proposal", id=visit.form["proposal"])


def _download(visit: Visit) -> Reply:
    detail = visit.ask("proposals/get", proposal=visit.query["id"])
    if detail.proposal.id != visit.query["id"]:
        raise Refusal("version_conflict", f"It has been revised. Read {detail.proposal.id} first.")
    return as_download(visit, proposals.Proposed.of(detail))


ONE = Page(
    _show,
    comment=_step("commented", "#comments"),
    approve=_step("proposal_approved"),
    reject=_step("proposal_rejected"),
    withdraw=_step("withdrawn"),
    update=_step("updated"),
    publish=_step("published"),
    bypass=_bypass,
    trial=_try,
)
DOWNLOAD = Page(_download)
