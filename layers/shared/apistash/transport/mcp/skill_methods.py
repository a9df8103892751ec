"""The methods of the Skills extension. They exist only for a caller who has a Skill."""

from collections.abc import Callable

from apistash import Json
from apistash.services.session import skills
from apistash.transport.mcp.asked import Asked
from apistash.transport.mcp.jsonrpc import Fault


def _list(asked: Asked) -> Json:
    if not isinstance(asked.params.get("cursor"), str | None):
        _require_a_skill(asked)
    if found := skills.list_skills(asked.call, asked.param("cursor", str, optional=True)):
        return asked.page("skills", *found)
    raise asked.no_such_method()


def _get(asked: Asked) -> Json:
    uri = asked.params.get("uri")
    if isinstance(uri, str) and (skill := skills.get_skill(asked.call, uri)):
        return asked.uncached({"skill": skill})
    raise _refusal(asked, "There is no such Skill.")


def _read_directory(asked: Asked) -> Json:
    uri, paging = asked.params.get("uri"), asked.params.get("cursor") is not None
    if isinstance(uri, str) and not paging and (found := skills.read_directory(asked.call, uri)):
        return {"resources": found}
    raise _refusal(
        asked, "cursor: unknown, as a folder has one page" if paging else "There is no such folder."
    )


def _refusal(asked: Asked, message: str) -> Fault:
    _require_a_skill(asked)
    asked.param("uri", str)
    return asked.bad_params(message)


def _require_a_skill(asked: Asked) -> None:
    if not asked.has_skills():
        raise asked.no_such_method()


METHODS: dict[str, Callable[[Asked], Json]] = {
    "skills/list": _list,
    "skills/get": _get,
    "resources/directory/read": _read_directory,
}
