"""Finds and runs a method, and answers those about the server itself."""

from collections.abc import Callable

from pydantic_core import to_json

from apistash import Json
from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.kinds import MCP_SKILL_TYPES
from apistash.services.session import guidance
from apistash.services.session.served import served_types
from apistash.store.failures import until_settled
from apistash.transport.mcp import eras, tool_call
from apistash.transport.mcp.asked import Asked
from apistash.transport.mcp.jsonrpc import Fault


def run(method: str, asked: Asked) -> bytes:
    """A method's result, serialized."""
    if method == "tools/call":
        return tool_call.call_tool(asked)
    if (answer := _find(method, asked.modern)) is None:
        asked.call.caller()
        raise asked.no_such_method()
    asked.call.notes["tool"] = method
    try:
        return to_json(until_settled(lambda: answer(asked)))
    except Refusal as refusal:
        if refusal.code == "invalid_params" and not isinstance(refusal, Fault):
            raise asked.bad_params(refusal.message) from None
        raise


def _about(asked: Asked) -> Json:
    caller, has_skills = served_types(asked.call, MCP_SKILL_TYPES)
    capabilities: Json = {"tools": {}}
    capabilities |= {type: {} for type in ("prompts", "resources") if rules.capable(caller, type)}
    if has_skills:
        extensions = {"io.modelcontextprotocol/skills": {"directoryRead": True}}
        capabilities |= {"resources": {}, "extensions": extensions}
    return {"capabilities": capabilities, "instructions": guidance.INSTRUCTIONS}


def _initialize(asked: Asked) -> Json:
    wanted = asked.params.get("protocolVersion")
    version = wanted if wanted in eras.LEGACY_VERSIONS else eras.LEGACY_VERSIONS[0]
    return {"protocolVersion": version, "serverInfo": eras.SERVER_INFO} | _about(asked)


def _discover(asked: Asked) -> Json:
    return asked.uncached({"supportedVersions": list(eras.MODERN_VERSIONS)} | _about(asked))


def _ping(asked: Asked) -> Json:
    asked.call.caller()
    return {}


def _list_tools(asked: Asked) -> Json:
    from apistash.transport.mcp.tool_list import list_tools  # a call needs no schemas

    return list_tools(asked)


_LEGACY = {"initialize": _initialize, "ping": _ping, "tools/list": _list_tools}
_MODERN = {"server/discover": _discover, "tools/list": _list_tools}


def _find(method: str, modern: bool) -> Callable[[Asked], Json] | None:
    if method.startswith(("prompts/", "resources/", "skills/")):
        from apistash.transport.mcp import content_methods, skill_methods  # not in a cold start

        return content_methods.METHODS.get(method) or skill_methods.METHODS.get(method)
    return (_MODERN if modern else _LEGACY).get(method)
