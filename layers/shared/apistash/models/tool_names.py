"""The built-in tools' names, for code that must not load the tools: the command, and a sync."""

_READING = """
    setup bootstrap agent_context rule_context search fetch list_agents get_agent list_prompts
    get_prompt list_resources get_resource list_custom_tools get_custom_tool list_rules get_rule
    list_skills get_skill
"""
_WRITING = """
    create_agent update_agent delete_agent rename_agent activate_agent_version create_prompt
    update_prompt delete_prompt create_resource update_resource delete_resource create_custom_tool
    update_custom_tool delete_custom_tool create_rule update_rule delete_rule create_skill
    update_skill delete_skill
"""
WRITING_TOOLS = frozenset(_WRITING.split())
TOOL_NAMES = WRITING_TOOLS | frozenset(_READING.split())
