"""`bootstrap`: tells an agent who it is and what it may use."""

from collections.abc import Callable
from typing import cast

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal
from apistash.models.kinds import CAPABILITIES, Capability
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.call import Call
from apistash.services.declaration import ALWAYS_WHOLE, Tool
from apistash.services.log_notes import note_load
from apistash.services.session import guidance
from apistash.services.session.catalog import catalog_for
from apistash.services.session.joining import RULES, rules_for
from apistash.services.session.lookup import visible_assignment, visible_named
from apistash.services.session.models import bootstrap as m
from apistash.services.session.served import as_served, read_indexed
from apistash.services.session.workflow import CONTENT_WORKFLOW
from apistash.store.snapshot import Snapshot

DISABLED = m.Disabled(status="disabled", reason="agents_capability_not_granted")


def bootstrap(call: Call, arguments: m.BootstrapArguments) -> m.BootstrapResult:
    store = call.store
    joining = store.heads[RULES]
    indexes = (joining, store.catalog) if arguments.wants_catalog else (joining,)
    caller, head, [rule_heads, *agents] = read_indexed(
        call,
        indexes,
        lambda snapshot, caller: _find_role(snapshot, caller, arguments),
        texts_for=lambda role, lists: [(h.id, h.outline) for h in (role, *_usual(lists[0])) if h],
    )
    catalog: m.Catalog = m.CatalogNotRequested(
        status="not_requested", guidance=guidance.CATALOG_NOT_REQUESTED
    )
    if agents:
        catalog = m.CatalogAvailable(
            status="available",
            guidance=guidance.CATALOG_AVAILABLE,
            agents=catalog_for(caller, *agents),
        )
    role = _selected(call, head, arguments) if head else _without_role(caller, arguments)
    call.notes["status"] = role["status"]
    usual_rules = _usual(as_served(caller, rule_heads))
    organization = caller.tenant.scope == "organization"
    return m.BootstrapResult.model_construct(
        agent=role,
        rules=rules_for(call, usual_rules, head.relative_name if head else None),
        scope=caller.tenant.scope,
        organization=m.Organization(slug=caller.tenant.slug) if organization else None,
        teams=[m.BoundTeam(name=t.name, can_create=_can_create(caller, t)) for t in caller.teams],
        mcp_capabilities=_by_type(lambda type: rules.capable(caller, type)),
        own_space=_own_space(caller),
        content_workflow=CONTENT_WORKFLOW,
        agent_catalog=catalog if rules.capable(caller, "agents") else DISABLED,
    )


def _usual(heads: list[Head]) -> list[Head]:
    return [head for head in heads if not head.optional]


def _find_role(snapshot: Snapshot, caller: Caller, arguments: m.BootstrapArguments) -> Head | None:
    if arguments.agent is not None:
        rules.require_capability(caller, "agents")
        if head := visible_named(snapshot, caller, "agents", arguments.agent):
            return head
        raise Refusal("method_not_found", guidance.NO_SUCH_AGENT)
    if arguments.agent_selection is None and rules.capable(caller, "agents"):
        return visible_assignment(snapshot, caller)
    return None


def _selected(call: Call, head: Head, arguments: m.BootstrapArguments) -> m.Selected:
    [outline] = call.store.texts.load([(head.id, head.outline)])
    always_on = [each for each in outline["components"] if "load_when" not in each]
    name = head.space.prefix + head.name
    call.notes.update(agent=name, version=head.active, components=[c["key"] for c in always_on])
    note_load(call.notes, head)
    return m.Selected(
        status="selected",
        selection_source="explicit" if arguments.agent_selection else "connection_assignment",
        name=name,
        description=head.description,
        scope=head.space.scope,
        version=head.active,
        behavior=m.Behavior(identity=outline["identity"], always_on=always_on),
        available_context=[each for each in outline["components"] if "load_when" in each],
    )


def _without_role(caller: Caller, arguments: m.BootstrapArguments) -> m.Role:
    if not rules.capable(caller, "agents"):
        return DISABLED
    if arguments.agent_selection == "none":
        return m.NotSelected(status="not_selected")
    if arguments.agent_selection == "self":
        primary = arguments.primary_agent
        words = guidance.PRIMARY_MAY_CHOOSE if primary else guidance.SUBAGENT_MUST_CHOOSE
        return m.SelectionAvailable(
            status="selection_available", reason="self_selection", guidance=words
        )
    if caller.connection.assignment:
        return m.AssignmentUnavailable(
            status="assignment_unavailable", guidance=guidance.ASSIGNMENT_UNAVAILABLE
        )
    return m.SelectionAvailable(
        status="selection_available", reason="unassigned", guidance=guidance.PRIMARY_MAY_CHOOSE
    )


def _own_space(caller: Caller) -> m.OwnSpace | m.NoOwnSpace:
    if caller.own is None:
        return m.NoOwnSpace(available=False, reason="no_personal_space")
    return m.OwnSpace(
        available=True,
        qualified_name_prefix="me/" if caller.own.prefix else None,
        can_create=_can_create(caller, caller.own),
    )


def _can_create(caller: Caller, space: Space) -> m.ByType:
    return _by_type(lambda type: rules.granted(caller, "create", type, space))


def _by_type(holds: Callable[[Capability], bool]) -> m.ByType:
    return cast("m.ByType", {type: holds(type) for type in CAPABILITIES})


BOOTSTRAP = Tool(
    name="bootstrap",
    title="Get this task's role",
    description=guidance.BOOTSTRAP,
    arguments=m.BootstrapArguments,
    result=m.BootstrapResult,
    run=bootstrap,
    governed=False,
    meta=ALWAYS_WHOLE,
)
