"""The editor, opened on a proposal. A save is its next revision, based on the active version."""

from apistash.models.definitions.base import Json
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.services.content.models.items import ItemDetail
from apistash.services.review.models import ProposalDetail, ProposalView
from apistash_dashboard.editor import folders, merge
from apistash_dashboard.editor.proposals import Proposed
from apistash_dashboard.pages.editor import editable, opened_form, template_for, typed
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _revisable(visit: Visit) -> ProposalDetail:
    detail: ProposalDetail = visit.ask("proposals/get", proposal=visit.query["id"])
    if not detail.steps:
        raise Refusal("version_conflict", "This proposal is closed, so it cannot be revised.")
    if "revise" not in detail.steps:
        told = "Only a maintainer or an admin can edit it here. Your agent can revise it."
        raise Refusal("permission_denied", told)
    return detail


def _edit(visit: Visit) -> Reply:
    detail = _revisable(visit)
    proposed = Proposed.of(detail)
    item = proposed.item
    form = visit.refused("save") or opened_form(visit, proposed).but(base=proposed.version)
    shown = {"type": item.type, "item": item, "form": form, "revising": detail.proposal}
    return visit.show(template_for(visit, item), **shown)


def _save(visit: Visit) -> Reply:
    detail = _revisable(visit)
    proposal, latest = detail.proposal, Proposed.of(detail)
    was = _opened(visit, proposal, latest)
    base = editable(visit, was)
    ours, files = typed(visit, was, base)
    new = merge.merged(visit.form, base, ours, editable(visit, latest))
    carrier: ItemDetail = latest
    active = 0
    if proposal.base or proposal.outdated:
        current = _version(visit, proposal)
        first = _version(visit, proposal, proposal.base) if proposal.base else None
        began, theirs = editable(visit, first) if first else {}, editable(visit, current)
        new, active = merge.merged(visit.form, began, new, theirs), current.version
        carrier = current if first and _settings(first) == _settings(latest) else latest
        if new == theirs and _settings(carrier) == _settings(current):
            told = (
                "That is just what is live now, so nothing is left to propose. Withdraw it instead."
            )
            raise Refusal("invalid_params", told)
    has_files = KINDS[proposal.type].has_files
    content = folders.revised(visit, carrier, new, files) if has_files else {"definition": new}
    settings = {"proposal": proposal.id, "expected_version": active, "note": visit.form["note"]}
    to = visit.url("proposal", id=proposal.id)
    return write(visit, "content/put", _place(proposal) | content | settings, "revised", to)


def _opened(visit: Visit, proposal: ProposalView, latest: Proposed) -> ItemDetail:
    """The revision that the form was opened on."""
    if (number := visit.form.number("base")) == proposal.version:
        return latest
    if not proposal.base:  # a new item's earlier revisions cannot be read
        told = "It was revised while you were editing. Copy your changes, and open it again."
        raise Refusal("version_conflict", told)
    return _version(visit, proposal, number)


def _version(visit: Visit, proposal: ProposalView, number: int | None = None) -> ItemDetail:
    found: ItemDetail = visit.ask("content/get", version=number, **_place(proposal))
    return found


def _place(proposal: ProposalView) -> Json:
    return proposal.model_dump(include={"type", "space", "name"})


def _settings(detail: ItemDetail) -> Json:
    """A Skill's front matter, which the editor does not show, and so takes from one side whole."""
    return {**detail.definition.get("front_matter", {}), "description": ""}


EDIT = Page(_edit, save=merge.retrying(_save))
