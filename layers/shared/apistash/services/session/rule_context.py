"""`rule_context`: loads conditional Rules when they apply."""

from typing import Annotated

from pydantic import Field

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.base import Input, Result
from apistash.models.errors import Refusal
from apistash.models.fields import DISTINCT
from apistash.models.records.core import Head
from apistash.models.rules_given import LoadedRule
from apistash.services.call import Call
from apistash.services.declaration import ALWAYS_WHOLE, Tool
from apistash.services.log_notes import note_load
from apistash.services.session import guidance
from apistash.services.session.joining import RULES, loaded
from apistash.services.session.lookup import visible_named
from apistash.store.snapshot import Snapshot


class RuleContextArguments(Input):
    names: Annotated[list[str], Field(min_length=1, max_length=20), DISTINCT] = Field(
        description="Those that apply.",
        json_schema_extra={"uniqueItems": True},
    )


class RuleContextResult(Result):
    rules: list[LoadedRule] = Field(description="In the order that bootstrap lists them.")


def rule_context(call: Call, arguments: RuleContextArguments) -> RuleContextResult:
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
    return RuleContextResult(rules=[loaded(head, next(texts) | next(texts)) for head in heads])


RULE_CONTEXT = Tool(
    name="rule_context",
    title="Load conditional Rules",
    description="Load Rules that this task was told are available, once they apply. "
    "If they are unavailable, go on without them, or call bootstrap again before any retry.",
    arguments=RuleContextArguments,
    result=RuleContextResult,
    run=rule_context,
    governed=False,
    meta=ALWAYS_WHOLE,
    listed_if=lambda _, served: any("rule_list_bytes" in head.weights for head in served[RULES]),
)
