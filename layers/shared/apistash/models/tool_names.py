"""The built-in tools' names. The command reads them here, as their code needs AWS's libraries."""

_NAMES = """
    setup bootstrap agent_context rule_context list_agents get_agent create_agent update_agent
    delete_agent rename_agent activate_agent_version list_prompts get_prompt create_prompt
    update_prompt delete_prompt list_resources get_resource create_resource update_resource
    delete_resource list_custom_tools get_custom_tool create_custom_tool update_custom_tool
    delete_custom_tool list_rules get_rule create_rule update_rule delete_rule list_skills
    get_skill create_skill update_skill delete_skill search fetch
"""
TOOL_NAMES = frozenset(_NAMES.split())
