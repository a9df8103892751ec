"""The `list_` tools. Each gives what is visible, whatever the caller's grants."""

from apistash import Json
from apistash.access import rules
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.kinds import ContentType
from apistash.services.call import Call
from apistash.services.content.models import management as m
from apistash.services.content.models.management_rules_skills import RulePage, SkillPage
from apistash.services.session.catalog import read_with_catalog
from apistash.services.session.pages import matches, paged, position_in, visible_page
from apistash.services.session.resources import uri_of


def list_agents(call: Call, arguments: m.Listing) -> m.AgentPage:
    _, catalog = read_with_catalog(
        call, lambda _, caller: rules.require_capability(caller, "agents")
    )
    after = position_in(arguments.cursor).removeprefix(" ")
    wanted = (
        entry
        for entry in catalog
        if entry["name"] > after
        and matches(arguments.query, entry["name"], entry.get("description", ""))
    )
    agents, more = paged(wanted, lambda e: f" {e['name']}", lambda e: len(e.get("description", "")))
    return m.AgentPage(agents=agents, next_cursor=more)


def list_prompts(call: Call, arguments: m.Listing) -> m.PromptPage:
    return m.PromptPage(**_entries(call, "prompts", arguments))


def list_rules(call: Call, arguments: m.Listing) -> RulePage:
    return RulePage(**_entries(call, "rules", arguments))


def list_skills(call: Call, arguments: m.Listing) -> SkillPage:
    return SkillPage(**_entries(call, "skills", arguments))


def _entries(call: Call, type: ContentType, arguments: m.Listing) -> Json:
    heads, more = visible_page(call, type, arguments.cursor, arguments.query)
    return {type: [h.space.entry(h.name, h.description) for h in heads], "next_cursor": more}


def list_resources(call: Call, arguments: m.Listing) -> m.ResourcePage:
    heads, more = visible_page(call, "resources", arguments.cursor, arguments.query)
    resources = [
        m.ResourceEntry(
            path=head.name,
            team=head.space.name if head.space.kind == "team" else None,
            scope=head.space.scope,
            uri=uri_of(head),
            description=head.description,
        )
        for head in heads
    ]
    return m.ResourcePage(resources=resources, next_cursor=more)


def list_custom_tools(call: Call, arguments: m.Listing) -> m.CustomToolPage:
    heads, more = visible_page(call, "tools", arguments.cursor, arguments.query)
    tools = [
        m.CustomToolEntry(
            name=head.space.prefix + head.name,
            mcp_name=mcp_name(head.space, head.name),
            scope=head.space.scope,
            description=head.description,
        )
        for head in heads
    ]
    return m.CustomToolPage(custom_tools=tools, next_cursor=more)
