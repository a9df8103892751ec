"""Which Rules join a task's role, and how `bootstrap` gives them."""

from collections.abc import Sequence

from apistash import Json
from apistash.access import rules
from apistash.models import rules_given as m
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.log_notes import note_load
from apistash.store.reader import Reader

RULES: ContentType = "rules"
GUIDANCE = (
    "Follow the always_on Rules throughout this task, whatever your role. Once an available Rule's "
    "load_when holds, or a file that its globs match is in play, load it with rule_context and "
    "follow it too."
)


def joining(store: Reader, heads: Sequence[Head], role: str | None) -> list[tuple[Head, Json]]:
    """Those of the Rules that apply beside a role, each with its outline.

    An always-on Rule's outline has its `instructions`. A conditional one's body has them.
    """
    outlines = store.texts.load([(head.id, head.outline) for head in heads])
    pairs = zip(heads, outlines, strict=True)
    return [(head, outline) for head, outline in pairs if rules.joins(outline["agents"], role)]


def rules_for(call: Call, heads: Sequence[Head], role: str | None) -> m.Rules | None:
    """The `rules` of a `bootstrap` result, or None if none applies."""
    if not heads or not (found := joining(call.store, heads, role)):
        return None
    always_on = [loaded(head, outline) for head, outline in found if "instructions" in outline]
    available = [m.listed(h.relative_name, each) for h, each in found if "instructions" not in each]
    call.notes["always_on_rules"] = len(always_on)
    for head, outline in found:
        if "instructions" in outline:
            note_load(call.notes, head)
    return m.Rules(always_on=always_on, available=available, guidance=GUIDANCE)


def loaded(head: Head, text: Json) -> m.LoadedRule:
    return {
        "name": head.relative_name,
        "version": head.active,
        "instructions": text["instructions"],
    }
