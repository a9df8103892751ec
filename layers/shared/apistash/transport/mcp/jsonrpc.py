"""JSON-RPC 2.0 messages."""

from typing import Any, NamedTuple

from pydantic_core import to_json

from apistash import Json
from apistash.models.errors import Code, Refusal

Id = str | int | None

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


class Fault(Refusal):
    """A refusal by the protocol, which has its own error number and HTTP status."""

    def __init__(self, number: int, status: int, message: str, **data: object) -> None:
        code: Code = "method_not_found" if number == METHOD_NOT_FOUND else "invalid_params"
        super().__init__(code, message, **data)
        self.number = number
        self.status = status


class Message(NamedTuple):
    id: Id
    method: str
    params: Json

    @property
    def is_notification(self) -> bool:
        return self.id is None

    @classmethod
    def of(cls, raw: Any) -> "Message":
        if not isinstance(raw, dict) or raw.get("jsonrpc") != "2.0":
            raise Fault(INVALID_REQUEST, 400, 'Send one request object, with "jsonrpc": "2.0".')
        if "id" in raw and id_of(raw) is None:
            raise Fault(INVALID_REQUEST, 400, "id: must be a whole number or a short string")
        if not isinstance(raw.get("method"), str):
            raise Fault(INVALID_REQUEST, 400, "method: must be a string")
        if not isinstance(params := raw.get("params"), dict | None):
            raise Fault(INVALID_REQUEST, 400, "params: must be an object")
        return cls(id_of(raw), raw["method"], params or {})


def id_of(raw: object) -> Id:
    id = raw.get("id") if isinstance(raw, dict) else None
    return id if type(id) is int or (isinstance(id, str) and len(id) <= 1024) else None


def success(id: Id, result: bytes, more: Json) -> bytes:
    """`result` is a serialized object, which gains the members of `more`. It is copied once."""
    comma = b"," if more and result != b"{}" else b""
    head = b'{"jsonrpc":"2.0","id":%b,"result":' % to_json(id)
    return b"".join((head, memoryview(result)[:-1], comma, to_json(more)[1:], b"}"))


def failure(id: Id, number: int, message: str, data: Json, *, null_id: bool = True) -> bytes:
    """An ID that could not be read is null in the legacy era, and left out in the modern one."""
    error = {"code": number, "message": message, "data": data}
    answered = {"id": id} if null_id or id is not None else {}
    return to_json({"jsonrpc": "2.0", **answered, "error": error})
