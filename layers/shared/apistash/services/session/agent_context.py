"""`agent_context`: loads an Agent's conditional components when they apply."""

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.declaration import ALWAYS_WHOLE, Tool
from apistash.services.log_notes import note_load
from apistash.services.session import guidance
from apistash.services.session.lookup import visible_named
from apistash.services.session.models import agent_context as m
from apistash.store.snapshot import Snapshot


def agent_context(call: Call, arguments: m.AgentContextArguments) -> m.AgentContextResult:
    def view(snapshot: Snapshot, caller: Caller) -> Head | None:
        rules.require_capability(caller, "agents")
        return visible_named(snapshot, caller, "agents", arguments.agent)

    if (head := call.read(view)) is None:
        raise _unavailable()
    outline, body = call.store.texts.load([(head.id, head.outline), (head.id, head.body)])
    conditional, keys = body["instructions"], set(arguments.component_keys)
    if not keys <= conditional.keys():
        raise _unavailable()
    components = [
        component | {"instructions": conditional[component["key"]]}
        for component in outline["components"]
        if component["key"] in keys
    ]
    agent = m.ActiveAgent(name=head.space.prefix + head.name, version=head.active)
    loaded = [component["key"] for component in components]
    call.notes.update(agent=agent.name, version=agent.version, components=loaded)
    note_load(call.notes, head, loaded)
    return m.AgentContextResult(agent=agent, components=components)


def _unavailable() -> Refusal:
    return Refusal("agent_context_unavailable", guidance.CONTEXT_UNAVAILABLE)


AGENT_CONTEXT = Tool(
    name="agent_context",
    title="Load conditional guidance",
    description=guidance.AGENT_CONTEXT,
    arguments=m.AgentContextArguments,
    result=m.AgentContextResult,
    run=agent_context,
    governed=False,
    meta=ALWAYS_WHOLE,
)
