"""Asks about the clashes of a save, and reads the answers.

An answer counts only for the two sides that its page showed. If their side changes, it is asked
again. If the user edits their own side, what they typed is saved, whatever is ticked. A choice is
never carried in a hidden field, so none can be in force unseen.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from apistash.analysis.merge import KEYED_BY, Clash, Decision
from apistash.models.errors import Refusal
from apistash.services.versions.merge import readable
from apistash_dashboard.editor.line_ends import as_shown
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Question, Visit
from apistash_dashboard.web.words import place_name


class Clashing(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "version_conflict",
            "Somebody else changed the same thing, so nothing was saved yet. "
            "Choose below what to keep, and save again. All other changes, yours and theirs, stay.",
        )


def decide(visit: Visit, clash: Clash) -> Decision | None:
    """Returns the form's answer to a clash, if it has one, and adds it to `visit.questions`."""
    id, ours = _digest(clash.place, clash.theirs), _digest(clash.ours)
    # Our side as it was when the page asked, and as that page then put it in its field.
    asked, ticked = visit.form[f"asked.{id}"].split(), visit.form[f"keep.{id}"]
    decision: Decision | None = None
    if asked and (ours not in asked or (ticked == "ours" and ours == asked[-1])):
        decision = "only ours"
    elif asked and ticked in ("ours", "theirs"):
        decision = "theirs" if ticked == "theirs" else "ours"
    elif clash.if_ours == clash.if_theirs:
        return None
    kept = clash.ours if decision == "only ours" else clash.if_ours
    field, entry = _field_of(visit, clash.place)
    question = Question(
        id=id,
        title=place_name(clash.place),
        ours=readable(kept),
        theirs=readable(clash.if_theirs),
        asked=f"{ours} {_digest(kept)}",
        answer=(decision or "").removeprefix("only "),
        field=field,
        entry=entry,
        has_their_lines=kept != clash.ours,
    )
    visit.questions.append(question)
    return decision


def with_their_lines(form: Form, questions: Sequence[Question]) -> Form:
    """Puts their other lines into each text that clashes, so that an edit of it loses none."""
    for question in questions:
        if question.has_their_lines and question.ours is not None:
            rows = question.field.partition(".")[0]
            keys = [row[KEYED_BY[rows]].strip() for row in form.rows(rows) if question.entry]
            if not question.entry or question.entry in keys:
                nth = keys.index(question.entry) if question.entry else 0
                form = form.with_nth(question.field, nth, question.ours)
    return form


def _field_of(visit: Visit, place: tuple[str, ...]) -> tuple[str, str]:
    """The name of the form's field for a place and, if it is in a row, that row's key."""
    if place[:2] == ("files", visit.query["file"]):
        return "text", ""
    first, *rest = place
    return ".".join([first, *rest[1:]]), "".join(rest[:1])


def _digest(*values: Any) -> str:
    texts = [None if (text := readable(each)) is None else as_shown(text) for each in values]
    return hashlib.sha256(to_json(texts)).hexdigest()[:16]
