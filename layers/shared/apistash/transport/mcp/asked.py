"""One MCP request, with what its method needs in order to answer in the right era."""

from typing import Any, NamedTuple

from apistash import Json
from apistash.models.kinds import MCP_SKILL_TYPES
from apistash.services.call import Call
from apistash.services.session.served import served_types
from apistash.transport.mcp import eras
from apistash.transport.mcp.jsonrpc import INVALID_PARAMS, METHOD_NOT_FOUND, Fault
from apistash.transport.runtime import Exchange


class Asked(NamedTuple):
    exchange: Exchange
    call: Call
    params: Json
    modern: bool

    def bad_params(self, message: str, number: int = INVALID_PARAMS, **data: object) -> Fault:
        # A legacy client takes a 4xx status for a lost session.
        return Fault(number, 400 if self.modern else 200, message, **data)

    def no_such_method(self) -> Fault:
        return Fault(METHOD_NOT_FOUND, 404 if self.modern else 200, "No such method.")

    def has_skills(self) -> bool:
        return bool(served_types(self.call, MCP_SKILL_TYPES)[1])

    def param(self, name: str, kind: type, *, optional: bool = False) -> Any:
        value = self.params.get(name)
        if not isinstance(value, kind) and not (optional and value is None):
            self.call.caller()  # the key is judged before all else
            raise self.bad_params(
                f"params.{name}: must be {'a string' if kind is str else 'an object'}"
            )
        return value

    def page(self, name: str, items: list[Json], more: str | None = None) -> Json:
        return self.uncached({name: items} | ({"nextCursor": more} if more else {}))

    def uncached(self, result: Json) -> Json:
        return result | eras.UNCACHED if self.modern else result
