"""The one table of the types of content. Shared code asks it, and names no type itself."""

from typing import Literal, NamedTuple, get_args

Capability = Literal["prompts", "resources", "tools", "agents"]
ContentType = Literal["prompts", "resources", "tools", "agents", "rules", "skills", "plugins"]

CAPABILITIES: tuple[Capability, ...] = get_args(Capability)


class Kind(NamedTuple):
    type: ContentType
    noun: str
    # What a Connection needs in order to read it.
    capability: Capability
    # Its definition, as MODULE.CLASS under definitions/.
    model: str
    # Named by a path, which takes no prefix for its space.
    by_path: bool = False
    # It can be a task's role: it is in the catalog, and can be assigned.
    role: bool = False
    # It applies beside roles, which it can choose by the patterns in its `agents`.
    joins_roles: bool = False
    # It is offered as an MCP tool, under a name of its own.
    callable: bool = False
    # It is synced to laptops, where parts of it can run.
    synced: bool = True
    # It is a folder of files, one of which holds its name.
    has_files: bool = False
    # MCP's Skills extension serves its files.
    is_mcp_skill: bool = False
    # A client runs parts of it unasked, so those are shown before all else.
    is_program: bool = False
    # Where one that a management tool creates is exposed at once.
    starts_exposed: Literal["anywhere", "own space", "nowhere"] = "anywhere"
    # What a change through a management tool does until a person has reviewed it.
    # It is proposed only outside its author's own space.
    unreviewed_change: Literal["is served", "hides it", "is proposed"] = "is served"
    # Only an admin renames or deletes an unexposed one.
    keeps_hidden_name: bool = True
    # Its management tools are listed only for a key that is granted the type, or is served some.
    tools_need_use: bool = False
    # It has the settings `optional` and `library`, and a search finds it.
    findable: bool = True
    # A new one is optional, so it is synced only where it is asked for.
    starts_optional: bool = False

    @property
    def word(self) -> str:
        """The singular, as in the audit log's actions."""
        return self.type.removesuffix("s")


KINDS: dict[ContentType, Kind] = {
    kind.type: kind
    for kind in (
        Kind("agents", "Agent", "agents", "agent.Agent", role=True),
        Kind(
            "rules",
            "Rule",
            "agents",
            "rule.Rule",
            joins_roles=True,
            tools_need_use=True,
            starts_exposed="own space",
            unreviewed_change="is proposed",
        ),
        Kind(
            "skills",
            "Skill",
            "agents",
            "skill.Skill",
            tools_need_use=True,
            has_files=True,
            is_mcp_skill=True,
            starts_exposed="own space",
            unreviewed_change="is proposed",
        ),
        Kind(
            "plugins",
            "Plugin",
            "agents",
            "plugin.Plugin",
            has_files=True,
            is_program=True,
            starts_optional=True,
            starts_exposed="nowhere",
        ),
        Kind("prompts", "Prompt", "prompts", "prompt.Prompt"),
        Kind(
            "resources",
            "Resource",
            "resources",
            "resource.Resource",
            by_path=True,
            synced=False,
            findable=False,
            starts_exposed="own space",
            keeps_hidden_name=False,
        ),
        Kind(
            "tools",
            "Custom Tool",
            "tools",
            "custom_tool.CustomTool",
            callable=True,
            synced=False,
            findable=False,
            starts_exposed="nowhere",
            unreviewed_change="hides it",
            keeps_hidden_name=False,
        ),
    )
}


# The types whose items can be roles, and those whose items join roles.
ROLE_TYPES = [type for type, kind in KINDS.items() if kind.role]
JOINING_TYPES = [type for type, kind in KINDS.items() if kind.joins_roles]
# The types that a search finds, and that a project or a person can ask for.
FINDABLE_TYPES = [type for type, kind in KINDS.items() if kind.findable]
# The two settings that say who gets an item of those types. See docs/library.md.
SHARING = ("optional", "library")
# Logged in place of a component's key if a session had the item only by asking. That is no load.
ASKED = "(asked)"
# The types that MCP serves as skills.
MCP_SKILL_TYPES = [type for type, kind in KINDS.items() if kind.is_mcp_skill]
