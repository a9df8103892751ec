"""Values and refusals, as a page words them."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from apistash.analysis.merge import KEYED_BY
from apistash.models import plan
from apistash.models.errors import Place, Refusal, path_of
from apistash.models.records.core import now

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_LABELS = {
    "user": "member",
    "new_name": "name",
    "account": "name",
    "front_matter": "settings for clients",
    "mime_type": "MIME type",
    "tools": "tool policy",
    "url": "URL",
    "input_schema": "arguments",
    "timeout_seconds": "time limit",
    "category_name": "category",
    "agents": "roles",
    "globs": "file patterns",
    "assignment": "assigned role",
    "bypass": "reason",
    "percent": "percentage",
}
# Places in a request that are one plain field on its form.
_ON_THE_FORM: dict[Place, Place] = {
    ("allow", 0): ("host",),
    ("remove", 0): ("host",),
    ("receiver", "url"): ("address",),
    ("receiver", "format"): ("format",),
    ("spaces", 0, "approvals"): ("approvals",),
}

CAPABILITIES = {
    "agents": "Agents, Rules, Skills and Plugins",
    "prompts": "Prompts",
    "resources": "Resources",
    "tools": "Management tools and Custom Tools",
}

# A URL holds only a notice's name, so a link cannot put text of its own on a page.
NOTICES = {
    "saved": "Saved.",
    "merged": "Saved. Somebody else had saved meanwhile, and their changes are kept too.",
    "unchanged": "Nothing had changed, so nothing was saved and no version was made.",
    "created": "Created.",
    "deleted": "Deleted.",
    "item_deleted": "Deleted. For 30 days it can be brought back, under Deleted.",
    "undeleted": "It is back, with its history and assignments.",
    "purged": "Erased for good.",
    "unswept": "Deleted. Nobody can reach it, and its stored data will be erased shortly.",
    "renamed": "Renamed. Its history and assignments follow.",
    "exposed": "Exposed. Connections with access to its space get it from their next call.",
    "added": "Added. You have it from your next session, in every project and on every laptop.",
    "removed": "Taken off your list. It goes from your laptops at their next session.",
    "shared": "Saved. It takes effect in everybody's next session.",
    "hidden": "Hidden. It is served to no Connection.",
    "approved": "Approved. That version is served in full wherever it is exposed.",
    "activated": "That version is now the active one.",
    "revoked": "Revoked. Its key no longer works.",
    "suspended": "Suspended. None of their keys and sign-ins works.",
    "resumed": "Resumed.",
    "handed": "Done. Below is what became of each item.",
    "partly_handed": "There was time for only some of it. Send the form again for the rest.",
    "ended": "That sign-in has ended.",
    "testing": "A test is on its way. Reload in a few seconds to see how it went.",
    "invited": "The link is ready.",
    "proposed": "Proposed. Nothing that is served has changed.",
    "revised": "Revised. Nothing that is served has changed.",
    "commented": "Your comment is added.",
    "proposal_approved": "Approved. It goes live when somebody publishes it.",
    "proposal_rejected": "Rejected. It is served to nobody.",
    "withdrawn": "Withdrawn. It is served to nobody.",
    "updated": "Merged with the version that is live. This revision needs approval again.",
    "live_already": "The version that is live has this change already, so the proposal is closed.",
    "published": "Published.",
    "trying": "Those in the trial get it from their next call.",
    "stopped": "The trial has stopped, from everybody's next call.",
    "signed_out": "You are signed out.",
    "spent": "That link was used already, or has expired. Run apistash dashboard for another.",
}


class Fault(NamedTuple):
    place: str
    message: str


def counted(count: int, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def ago(moment: datetime) -> str:
    seconds = (now() - moment).total_seconds()
    if not -60 < seconds < 14 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    spans = (f"{counted(int(seconds // size), u)} ago" for u, size in _UNITS if seconds >= size)
    return next(spans, "just now")


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"


def label_of(field: str) -> str:
    """A field's name as its form has it."""
    return _LABELS.get(field) or path_of([field]).replace("_", " ")


def sentence(text: str) -> str:
    """Upper-cases the first letter, and leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def place_name(place: Sequence[str]) -> str:
    """Where a clash is, such as 'Component tone, instructions'."""
    first, *rest = place
    if first not in KEYED_BY:
        name = label_of(first)
    elif rest:
        fields = (label_of(step) for step in rest[1:] if step != "content")
        name = ", ".join([f"{label_of(first).removesuffix('s')} {rest[0]}", *fields])
    else:
        name = f"the order of the {first}"
    return sentence(name)


def detail(value: object) -> str:
    """A value in an audit entry, on one line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(detail, value[:50])) + ", …" * bool(value[50:]) or "none"
    if isinstance(value, dict):
        return f"({'; '.join(f'{name}: {detail(each)}' for name, each in value.items())})"
    return "none" if value in (None, "") else str(value)


def space_name(label: str) -> str:
    kind, _, name = label.partition(":")
    return {"team": f"Team {name}", "user": f"Private to {name}"}.get(kind, kind.capitalize())


def pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def faults(refusal: Refusal | None) -> list[Fault]:
    """The API's 'components[1].key: …' is 'Component 2, key: …' to someone who sees a form."""
    if refusal is None:
        return []
    return [_fault(*each) for each in refusal.faults] or [Fault("", refusal.message)]


def _fault(place: Place, cause: str) -> Fault:
    place = _ON_THE_FORM.get(place, place)
    if place[:1] == ("definition",):
        place = place[1:]
    words: list[str] = []
    for step in place:
        if isinstance(step, str):
            words.append(plan.label_of(step) if place[0] == "plan" else label_of(step))
        elif words[-1].endswith("s"):
            words[-1] = f"{words[-1].removesuffix('s')} {step + 1}"
        else:
            words.append(f"entry {step + 1}")
    label = ", ".join(words) or "the form"
    cause = re.sub(r"entry \[(\d+)\]", lambda n: f"number {int(n[1]) + 1}", cause)
    cause = re.sub(r".* at least 1 item after validation.*", "choose at least one", cause)
    return Fault(path_of(place), f"{sentence(label)}: {cause}")
