"""Saves only what a form's user changed, on top of whatever others have saved meanwhile."""

from collections.abc import Callable, Collection
from functools import partial

from pydantic_core import from_json, to_json

from apistash import Json
from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash.models.errors import Refusal
from apistash.services.versions.merge import combine
from apistash_dashboard.editor import clashes
from apistash_dashboard.editor.folders import Files
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.visit import Visit

ATTEMPTS = 3


def definitions(
    visit: Visit, files: Files, base: Definition | None, ours: Definition, theirs: Definition
) -> Definition:
    """Merges our edit of `base` with `theirs`, which is stored now. Raises `Clashing` if stuck."""
    result = combine(base, ours, theirs, files.read, partial(clashes.decide, visit))
    if result.clashes:
        raise clashes.Clashing
    files.add(result.contents)
    return type(ours).parse(result.value)


def settings(visit: Visit, ours: Json, theirs: Json, sets: Collection[str] = ()) -> Json:
    """Merges settings, which have no versions. The form carries their base, from `as_base`."""
    base = _base_in(visit.form["base"], theirs)
    result = merge(base, base | ours, theirs, sets=sets, decide=partial(clashes.decide, visit))
    if result.clashes:
        raise clashes.Clashing
    return result.value


def as_base(settings: Json) -> str:
    return to_json(settings).decode()


def retrying(save: Callable[[Visit], Reply]) -> Callable[[Visit], Reply]:
    """Merges again if yet another save lands between the merge and its write."""

    def action(visit: Visit) -> Reply:
        for _ in range(ATTEMPTS - 1):
            try:
                return save(visit)
            except Refusal as refusal:
                if refusal.code != "version_conflict" or isinstance(refusal, clashes.Clashing):
                    raise
            visit.questions.clear()
        return save(visit)

    return action


def _base_in(text: str, current: Json) -> Json:
    """A setting that the form does not carry is taken to be as it is now."""
    try:
        base = from_json(text)
        return {
            name: base[name] if name in base and _same_kind(base[name], value) else value
            for name, value in current.items()
        }
    except (ValueError, TypeError):
        raise Refusal("invalid_params", "This form is damaged. Open the page again.") from None


def _same_kind(one: object, other: object) -> bool:
    return isinstance(one, list) == isinstance(other, list)
