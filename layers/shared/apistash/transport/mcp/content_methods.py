"""The methods of Prompts and Resources."""

from collections.abc import Callable
from typing import TypeVar

from apistash import Json
from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.services.session import prompts, resources, skills
from apistash.transport.mcp.asked import Asked
from apistash.transport.mcp.jsonrpc import INVALID_PARAMS

T = TypeVar("T")

LEGACY_RESOURCE_NOT_FOUND = -32002


def _list_prompts(asked: Asked) -> Json:
    cursor = asked.param("cursor", str, optional=True)
    return asked.page("prompts", *prompts.list_prompts(asked.call, cursor))


def _get_prompt(asked: Asked) -> Json:
    arguments = asked.param("arguments", dict, optional=True) or {}
    return prompts.render_prompt(asked.call, asked.param("name", str), arguments)


def _list_resources(asked: Asked) -> Json:
    cursor = asked.param("cursor", str, optional=True)
    return asked.page("resources", *resources.list_resources(asked.call, cursor))


def _list_templates(asked: Asked) -> Json:
    _or_none_for_skills(asked, lambda: rules.require_capability(asked.call.caller(), "resources"))
    return asked.page("resourceTemplates", [])


def _read_resource(asked: Asked) -> Json:
    uri = asked.param("uri", str)
    contents = skills.read_file(asked.call, uri) if uri.startswith("skill://") else None
    contents = contents or _or_none_for_skills(
        asked, lambda: resources.read_resource(asked.call, uri)
    )
    if contents is None:
        number = INVALID_PARAMS if asked.modern else LEGACY_RESOURCE_NOT_FOUND
        raise asked.bad_params("There is no such Resource.", number, uri=uri[:2048])
    return asked.uncached({"contents": [contents]})


def _or_none_for_skills(asked: Asked, read: Callable[[], T]) -> T | None:
    """A key that is offered `resources` only for its Skills finds none, and is not refused."""
    try:
        return read()
    except Refusal as refusal:
        if refusal.code == "capability_denied" and asked.has_skills():
            return None
        raise


METHODS = {
    "prompts/list": _list_prompts,
    "prompts/get": _get_prompt,
    "resources/list": _list_resources,
    "resources/templates/list": _list_templates,
    "resources/read": _read_resource,
}
