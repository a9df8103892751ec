"""Finding the proposals that a page mentions, and saving a change where it may become one."""

from dataclasses import dataclass, field

from apistash import Json
from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash.services.content.models.items import ItemDetail, ItemView
from apistash.services.content.models.suggestions import Start
from apistash.services.review.models import ProposalDetail, ProposalView
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Visit


class Proposed(ItemDetail):
    """A proposal's version, in the shape in which the editor takes an item."""

    proposal: str

    @classmethod
    def of(cls, detail: ProposalDetail) -> "Proposed":
        view = detail.proposal
        item = ItemView.model_construct(**view.model_dump(include={"type", "space", "name"}))
        return cls.model_construct(
            item=item, version=view.version, definition=detail.definition, proposal=view.id
        )


class Started(ItemDetail):
    """What a suggestion starts from, in the same shape."""

    @classmethod
    def of(cls, place: Json, start: Start) -> "Started":
        item = ItemView.model_construct(**place).but(space=start.space)
        return cls.model_construct(item=item, version=start.version, definition=start.definition)


@dataclass(frozen=True)
class Outlook:
    """What the editor says before a save."""

    # Of the spaces that the form can save to, those with review, and the approvals that each needs.
    reviewed: dict[str, int] = field(default_factory=dict)
    # Whether every save from this form is a proposal, and whether one can be by choice.
    certain: bool = False
    optional: bool = False
    # Those in which the visitor may only propose.
    only_proposed: list[str] = field(default_factory=list)
    # The visitor's open proposal on the item, which another of theirs would replace.
    own: ProposalView | None = None


def outlook(visit: Visit, spaces: list[str], type: str, space: str, name: str) -> Outlook:
    reviewed = {label: n for label, n in reviewed_spaces(visit).items() if label in spaces}
    return Outlook(
        reviewed,
        certain=len(reviewed) == len(spaces),
        optional=any(_is_shared(s) and s not in reviewed and visit.manages(s) for s in spaces),
        only_proposed=[label for label in spaces if not visit.manages(label)],
        own=own_on(visit, type, space, name) if name and space in spaces else None,
    )


def reviewed_spaces(visit: Visit) -> dict[str, int]:
    found = visit.ask(ops.review.get()).spaces if visit.in_organization else ()
    return {each.space: each.approvals for each in found}


def open_on(visit: Visit, type: str, space: str, name: str) -> list[ProposalView]:
    found = visit.every(ops.proposals.list(space=space))
    return [each for each in found if (each.type, each.name) == (type, name)]


def own_on(visit: Visit, type: str, space: str, name: str) -> ProposalView | None:
    """The visitor's own open proposal on an item.

    A key without its member's rights has no address to compare, so `yours` alone decides for it.
    """
    me = visit.identity and visit.identity.user
    own = (e for e in open_on(visit, type, space, name) if e.yours and me in (None, e.author))
    return next(own, None)


def save(visit: Visit, request: Json, done: str, to: str) -> Reply:
    """Saves an item, or proposes it and leads to the proposal."""
    place = {name: request[name] for name in ("type", "space", "name")}
    manages = visit.manages(place["space"])
    if manages and "propose" not in visit.form and place["space"] not in reviewed_spaces(visit):
        return write(visit, ops.content.put(**request), done, to)
    if (own := own_on(visit, **place)) and visit.form["replaces"] != own.id:
        told = "You have an open proposal for this, so nothing was saved. Save again to replace it."
        raise Refusal("version_conflict", told)
    to = visit.url("proposal", **place)
    if not manages:
        offered = {name: value for name, value in request.items() if name != "exposed"}
        return write(visit, ops.proposals.create(**offered), "proposed", to)
    return write(visit, ops.content.put(**request, propose=True), "proposed", to)


def _is_shared(space: str) -> bool:
    return space == "organization" or space.startswith("team:")
