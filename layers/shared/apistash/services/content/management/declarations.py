"""The management tools. Each type of content gets the same five, from its models and words.

A tool that writes imports `items` when it runs. `mcp` lists these tools and hands the writes on, so
it never loads the code that writes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.base import Input, Model
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.fields import NOUNS
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.call import Call
from apistash.services.content.management import arguments as composing
from apistash.services.content.management import lists, source
from apistash.services.content.models import management as m
from apistash.services.content.models import management_rules_skills as rules_skills
from apistash.services.declaration import Tool
from apistash.services.session.resources import uri_of

CONFIRM = "Write only what the user has confirmed."
PROPOSED = (
    "Nothing has changed yet. Changes there are reviewed, so this is saved as a proposal, and is "
    "served only once another person has approved it and it is published. Tell the user its ID. "
    "Another save of this item revises the proposal."
)
DELETION_PROPOSED = (
    "Nothing is deleted yet. Changes there are reviewed, so this is a proposal, which another "
    "person must approve before it can be published. Tell the user its ID."
)
WAITS = "Outside your own space, it waits until a person approves it."


@dataclass(frozen=True)
class Managed:
    content: ContentType
    what: str
    lister: Callable[[Call, m.Listing], Model]
    page: type[Model]
    source: type[Model]
    create: type[Input]
    update: type[Input]
    after_write: str = ""
    address: type[Input] = m.Named
    get: type[Input] = m.GetNamed
    written: type[Model] = m.Written
    gone: type[Model] = m.Gone
    compose: composing.Compose = composing.by_field
    show: composing.Show = composing.as_stored


def _described(head: Head, caller: Caller | None = None) -> dict[str, Any]:
    """All that a result can say of an item. Each result model takes the fields that it has."""
    named = {"name": head.space.prefix + head.name, "version": head.active}
    if KINDS[head.type].callable:
        return named | {"mcp_name": mcp_name(head.space, head.name), "exposed": head.exposed}
    if KINDS[head.type].unreviewed_change == "is proposed":
        return named | {"waiting": _why_waiting(head, caller)}
    if not KINDS[head.type].by_path:
        return named
    readable = (
        caller is not None and rules.capable(caller, head.type) and rules.visible(caller, head)
    )
    return {
        "path": head.name,
        "team": head.space.name if head.space.kind == "team" else None,
        "version": head.active,
        "readable": readable,
        "uri": uri_of(head) if readable else None,
    }


def _why_waiting(head: Head, writer: Caller | None) -> str | None:
    """Tells a writer that the item is not served yet. A reader is told nothing."""
    if writer and not head.exposed:
        return "It is saved, but nobody is served it until a person approves it. Tell the user."
    return None


def _proposed(proposal: Proposal, reviewed: bool) -> dict[str, Any]:
    if reviewed:
        return {"proposal": proposal.id, "notice": PROPOSED, "waiting": None}
    told = (
        f"Version {proposal.version} is saved as a proposal, and version {proposal.base} is served "
        "until a person approves it. Tell the user its ID, and that nothing has changed yet."
    )
    return {"proposal": proposal.id, "waiting": told}


def _tools_for(kind: Managed) -> list[Tool]:
    noun = NOUNS[kind.content]
    word = noun.lower().replace(" ", "_")
    caution = f"{CONFIRM} {kind.after_write}".strip()

    def get(call: Call, arguments: Any) -> Model:
        head, definition = source.get(call, kind.content, arguments, arguments.version)
        version = {"version": arguments.version or head.active}
        return kind.source.model_validate(
            kind.show(call.store, head, definition, arguments) | _described(head) | version
        )

    def write(call: Call, arguments: Any) -> Model:
        from apistash.services.content.management import items

        expected = getattr(arguments, "expected_version", None)
        caller, head, proposal, reviewed = items.write(
            call, kind.content, arguments, expected, arguments.note, kind.compose
        )
        proposed = _proposed(proposal, reviewed) if proposal else {}
        return kind.written.model_validate(_described(head, caller) | proposed)

    def delete(call: Call, arguments: Any) -> Model:
        from apistash.services.content.management import items

        _, head, proposal, _ = items.delete(call, kind.content, arguments)
        proposed = {"proposal": proposal.id, "notice": DELETION_PROPOSED} if proposal else {}
        return kind.gone.model_validate(_described(head) | proposed)

    tools = [
        Tool(
            f"list_{word}s",
            f"List {noun}s",
            f"List the {noun}s that this connection can see. {kind.what}",
            m.Listing,
            kind.page,
            kind.lister,
        ),
        Tool(
            f"get_{word}",
            f"Get {noun} source",
            f"Get the editable source of one {noun}, and the version to pass to update_{word}.",
            kind.get,
            kind.source,
            get,
        ),
        Tool(
            f"create_{word}",
            f"Create {noun}",
            f"Create one {noun}. {kind.what} {caution}",
            kind.create,
            kind.written,
            write,
            writes=True,
        ),
        Tool(
            f"update_{word}",
            f"Update {noun}",
            f"Replace the given fields of one {noun} as a new version; the others stay. Take "
            f"expected_version from get_{word}, and never guess it. {caution}",
            kind.update,
            kind.written,
            write,
            writes=True,
            destructive=True,
        ),
        Tool(
            f"delete_{word}",
            f"Delete {noun}",
            f"Delete one {noun} with all its versions. You cannot undo it: ask the user first.",
            kind.address,
            kind.gone,
            delete,
            writes=True,
            destructive=True,
        ),
    ]
    return (
        [_only_if_of_use(tool, kind.content) for tool in tools]
        if KINDS[kind.content].tools_need_use
        else tools
    )


def _rename_agent(call: Call, arguments: m.Rename) -> Model:
    from apistash.services.content.management import items

    return m.Written(**_described(items.rename(call, "agents", arguments)))


def _activate_agent(call: Call, arguments: m.Activate) -> Model:
    from apistash.services.content.management import items

    return m.Written(**_described(items.activate(call, "agents", arguments)))


def _only_if_of_use(tool: Tool, type: ContentType) -> Tool:
    """Lists a tool only to a caller who can use it.

    Otherwise a policy such as '*' would spend context on types that the account does not have.
    """
    return tool._replace(
        listed_if=lambda caller, served: (
            rules.granted_anywhere(caller, type) or (not tool.writes and bool(served[type]))
        ),
    )


AGENTS = Managed(
    "agents",
    "An Agent is a recurring role: an identity, and components that are always on or conditional.",
    lists.list_agents,
    m.AgentPage,
    m.AgentSource,
    m.CreateAgent,
    m.UpdateAgent,
)
PROMPTS = Managed(
    "prompts",
    "A Prompt is a reusable procedure or template.",
    lists.list_prompts,
    m.PromptPage,
    m.PromptSource,
    m.CreatePrompt,
    m.UpdatePrompt,
)
RESOURCES = Managed(
    "resources",
    "A Resource is a document of facts, decisions or reference material.",
    lists.list_resources,
    m.ResourcePage,
    m.ResourceSource,
    m.CreateResource,
    m.UpdateResource,
    after_write="Report `stored` and `readable` separately: a stored Resource may not be readable.",
    address=m.Pathed,
    get=m.GetPathed,
    written=m.ResourceWritten,
    gone=m.ResourceGone,
)
CUSTOM_TOOLS = Managed(
    "tools",
    "A Custom Tool is one HTTPS request that agents can call.",
    lists.list_custom_tools,
    m.CustomToolPage,
    m.CustomToolSource,
    m.CreateCustomTool,
    m.UpdateCustomTool,
    after_write="{{name}} stands for an argument, and {{secret:name}} for a secret that an admin "
    "sets: never write a credential itself. An admin must allow its host, and expose it.",
    written=m.CustomToolWritten,
)
RULES = Managed(
    "rules",
    "A Rule is an instruction beside any role: always on, for some files, or on a condition.",
    lists.list_rules,
    rules_skills.RulePage,
    rules_skills.RuleSource,
    rules_skills.CreateRule,
    rules_skills.UpdateRule,
    after_write=WAITS,
    written=rules_skills.Reviewed,
)
SKILLS = Managed(
    "skills",
    "A Skill is a folder of instructions, references and scripts for one kind of task.",
    lists.list_skills,
    rules_skills.SkillPage,
    rules_skills.SkillSource,
    rules_skills.CreateSkill,
    rules_skills.UpdateSkill,
    after_write=WAITS,
    get=rules_skills.GetSkill,
    written=rules_skills.Reviewed,
    compose=composing.skill_from,
    show=composing.skill_shown,
)

TOOLS = [
    *_tools_for(AGENTS),
    Tool(
        "rename_agent",
        "Rename Agent",
        f"Rename one Agent within its space. Assignments follow; the old name ends. {CONFIRM}",
        m.Rename,
        m.Written,
        _rename_agent,
        writes=True,
        destructive=True,
    ),
    Tool(
        "activate_agent_version",
        "Activate Agent version",
        f"Make another version of one Agent the active one, to roll back or forward. {CONFIRM}",
        m.Activate,
        m.Written,
        _activate_agent,
        writes=True,
        destructive=True,
    ),
    *_tools_for(PROMPTS),
    *_tools_for(RESOURCES),
    *_tools_for(CUSTOM_TOOLS),
    *_tools_for(RULES),
    *_tools_for(SKILLS),
]
