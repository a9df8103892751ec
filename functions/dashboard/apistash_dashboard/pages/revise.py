"""The editor, opened on a proposal. A save is its next revision, based on the active version."""

from contextlib import suppress

from apistash import Json
from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash.services.content.models.items import ItemDetail
from apistash.services.review.models import ProposalDetail, ProposalView
from apistash_dashboard.editor import clashes, items, merge
from apistash_dashboard.editor.folders import Files
from apistash_dashboard.editor.proposals import Proposed
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _revisable(visit: Visit) -> ProposalDetail:
    detail: ProposalDetail = visit.ask(ops.proposals.get(proposal=visit.query["id"]))
    if not detail.steps:
        raise Refusal("version_conflict", "This proposal is closed, so it cannot be revised.")
    if "revise" not in detail.steps:
        told = "Only a maintainer or an admin can edit it here. Its author can suggest a change."
        raise Refusal("permission_denied", told)
    return detail


def _edit(visit: Visit) -> Reply:
    detail = _revisable(visit)
    proposed = Proposed.of(detail)
    if (form := visit.refused("save")) is None:
        form = items.as_form(visit, proposed).but(base=proposed.version)
        if detail.clashes:
            _ask_about_clashes(visit, detail.proposal, proposed)
    item, form = proposed.item, clashes.with_their_lines(form, visit.questions)
    shown = {"type": item.type, "item": item, "form": form, "revising": detail.proposal}
    return visit.show(items.template_for(visit, item), **shown)


def _ask_about_clashes(visit: Visit, proposal: ProposalView, proposed: Proposed) -> None:
    """Merges as a save would, so that the form opens with the questions that a save would raise."""
    base, live = _base_and_live(visit, proposal)
    files = Files(visit, *filter(None, (proposed, base, live)))
    with suppress(clashes.Clashing):
        began = items.stored(base) if base else None
        merge.definitions(visit, files, began, items.stored(proposed), items.stored(live))


def _save(visit: Visit) -> Reply:
    detail = _revisable(visit)
    proposal, latest = detail.proposal, Proposed.of(detail)
    was = _opened(visit, proposal, latest)
    base, live = (
        _base_and_live(visit, proposal) if proposal.base or proposal.outdated else (None, None)
    )
    files = Files(visit, *filter(None, (was, latest, base, live)))
    typed = items.edited(visit, was, files)
    new = merge.definitions(visit, files, items.stored(was), typed, items.stored(latest))
    if live:
        began = items.stored(base) if base else None
        new = merge.definitions(visit, files, began, new, items.stored(live))
        if new.digest() == live.digest:
            told = (
                "That is just what is live now, so nothing is left to propose. Withdraw it instead."
            )
            raise Refusal("invalid_params", told)
    settings = {
        "proposal": proposal.id,
        "expected_version": live.version if live else 0,
        "note": visit.form["note"],
    }
    request: Json = _place(proposal) | files.request(new) | settings
    return write(
        visit, ops.content.put(**request), "revised", visit.url("proposal", id=proposal.id)
    )


def _opened(visit: Visit, proposal: ProposalView, latest: Proposed) -> ItemDetail:
    """The revision that the form was opened on."""
    if (number := visit.form.number("base")) == proposal.version:
        return latest
    if not proposal.base:  # a new item's earlier revisions cannot be read
        told = "It was revised while you were editing. Copy your changes, and open it again."
        raise Refusal("version_conflict", told)
    return _version(visit, proposal, number)


def _base_and_live(visit: Visit, proposal: ProposalView) -> tuple[ItemDetail | None, ItemDetail]:
    """The version that the proposal changes, if any, and the one that is active now."""
    base = _version(visit, proposal, proposal.base) if proposal.base else None
    return base, _version(visit, proposal)


def _version(visit: Visit, proposal: ProposalView, number: int | None = None) -> ItemDetail:
    found: ItemDetail = visit.ask(ops.content.get(version=number, **_place(proposal)))
    return found


def _place(proposal: ProposalView) -> Json:
    return proposal.model_dump(include={"type", "space", "name"})


EDIT = Page(_edit, save=merge.retrying(_save))
