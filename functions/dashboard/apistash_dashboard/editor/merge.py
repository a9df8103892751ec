"""Saves only what a form's user changed, on top of whatever others have saved meanwhile."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from apistash.analysis.merge import KEYED_BY, Clash, Decision, merge
from apistash.models.definitions.base import Json
from apistash.models.errors import Refusal
from apistash.services.content.models.diff import as_text
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Visit
from apistash_dashboard.web.words import label_of

ATTEMPTS = 3


@dataclass(frozen=True)
class Question:
    """A clash, as the page asks about it. `field` is the form's field for the answer."""

    field: str
    title: str
    ours: str
    theirs: str


class Clashing(Refusal):
    def __init__(self, questions: list[Question]) -> None:
        super().__init__(
            "version_conflict",
            "While you were editing, somebody changed the same thing, so nothing was saved yet. "
            "Choose below what to keep, and save again. All other changes, yours and theirs, stay.",
        )
        self.questions = questions


def merged(form: Form, base: Json, ours: Json, theirs: Json, sets: Collection[str] = ()) -> Json:
    """`base` is what the form was opened on, and `theirs` is what is stored now."""
    answers: dict[str, Decision] = {
        name: "theirs" if side == "theirs" else "ours" for name, side in form.starting("keep.")
    }
    result = merge(base, ours, theirs, sets=sets, decide=lambda clash: answers.get(_field(clash)))
    if result.clashes:
        raise Clashing([_question(clash) for clash in result.clashes])
    return result.value


def retrying(save: Callable[[Visit], Reply]) -> Callable[[Visit], Reply]:
    """Merges again if yet another save lands between the merge and its write."""

    def action(visit: Visit) -> Reply:
        for _ in range(ATTEMPTS - 1):
            try:
                return save(visit)
            except Refusal as refusal:
                if refusal.code != "version_conflict" or isinstance(refusal, Clashing):
                    raise
        return save(visit)

    return action


def as_base(settings: Json) -> str:
    """For what has no versions, the form itself carries the settings that it was opened on."""
    return to_json(settings).decode()


def base_in(form: Form, current: Json) -> Json:
    """Anything that the form does not carry is taken to be as it is now."""
    try:
        base = from_json(form["base"] or "{}")
        return {
            name: base[name] if name in base and _same_kind(base[name], value) else value
            for name, value in current.items()
        }
    except (ValueError, TypeError):
        raise Refusal("invalid_params", "This form is damaged. Open the page again.") from None


def _same_kind(one: object, other: object) -> bool:
    return isinstance(one, list) == isinstance(other, list)


def _field(clash: Clash) -> str:
    # An answer holds only while their side is the one that was shown.
    return "keep." + hashlib.sha256(to_json([clash.place, clash.theirs])).hexdigest()[:16]


def _question(clash: Clash) -> Question:
    first, *rest = clash.place
    if first not in KEYED_BY:
        title = label_of(first)
    elif rest:
        steps = [f"{label_of(first).removesuffix('s')} {rest[0]}", *map(label_of, rest[1:])]
        title = ", ".join(steps)
    else:
        title = f"The order of the {first}"
    ours, theirs = (as_text(side) or "(none)" for side in (clash.ours, clash.theirs))
    return Question(_field(clash), title[0].upper() + title[1:], ours, theirs)
