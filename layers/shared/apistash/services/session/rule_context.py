"""Rules: which of them join a task's role, and `rule_context`, which loads the conditional ones."""

from collections.abc import Sequence

from apistash import Json
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models import rule_context as m
from apistash.models.errors import Refusal
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.declaration import ALWAYS_WHOLE, Tool
from apistash.services.log_notes import note_load
from apistash.services.session import guidance
from apistash.services.session.lookup import visible_named
from apistash.store.reader import Reader
from apistash.store.snapshot import Snapshot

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
    always_on = [_loaded(head, outline) for head, outline in found if "instructions" in outline]
    available = [m.listed(h.relative_name, each) for h, each in found if "instructions" not in each]
    call.notes["always_on_rules"] = len(always_on)
    for head, outline in found:
        if "instructions" in outline:
            note_load(call.notes, head)
    return m.Rules(always_on=always_on, available=available, guidance=GUIDANCE)


def rule_context(call: Call, arguments: m.RuleContextArguments) -> m.RuleContextResult:
    def view(snapshot: Snapshot, caller: Caller) -> list[Head]:
        rules.require_capability(caller, RULES)
        found = [visible_named(snapshot, caller, RULES, name) for name in arguments.names]
        if len(heads := [head for head in found if head]) < len(found):
            raise Refusal("agent_context_unavailable", guidance.CONTEXT_UNAVAILABLE)
        return sorted(heads, key=lambda head: (caller.spaces.index(head.space), head.name))

    heads = call.read(view)
    texts = iter(
        call.store.texts.load([(h.id, text) for h in heads for text in (h.outline, h.body)])
    )
    call.notes["rules"] = [head.relative_name for head in heads]
    for head in heads:
        note_load(call.notes, head)
    return m.RuleContextResult(rules=[_loaded(head, next(texts) | next(texts)) for head in heads])


def _loaded(head: Head, text: Json) -> m.LoadedRule:
    return {
        "name": head.relative_name,
        "version": head.active,
        "instructions": text["instructions"],
    }


RULE_CONTEXT = Tool(
    name="rule_context",
    title="Load conditional Rules",
    description="Load Rules that this task was told are available, once they apply. "
    "If they are unavailable, go on without them, or call bootstrap again before any retry.",
    arguments=m.RuleContextArguments,
    result=m.RuleContextResult,
    run=rule_context,
    governed=False,
    meta=ALWAYS_WHOLE,
    listed_if=lambda _, served: any("rule_list_bytes" in head.weights for head in served[RULES]),
)
