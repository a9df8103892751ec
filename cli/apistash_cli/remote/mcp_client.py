"""Calls a server over MCP, as a client of the modern era does."""

import base64
import json
from collections.abc import Iterator

from apistash import Json
from apistash.transport.mcp import eras
from apistash_cli.remote.api import Api, Refused

VERSION = eras.MODERN_VERSIONS[0]


def request(api: Api, method: str, **params: object) -> Json:
    return _request(api, method, params, {})


def _request(api: Api, method: str, params: Json, more_headers: dict[str, str]) -> Json:
    headers = more_headers | {
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": VERSION,
        "mcp-method": method,
    }
    if (name := params.get("name", params.get("uri"))) is not None:
        encoded = base64.b64encode(str(name).encode(errors="replace")).decode()
        headers["mcp-name"] = f"=?base64?{encoded}?="
    params["_meta"] = {eras.VERSION_KEY: VERSION, eras.CAPABILITIES_KEY: {}}
    response = api.post(
        "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers
    )
    answer = api.json_of(response)
    if "result" in answer:
        return dict(answer["result"])
    if "jsonrpc" not in answer:
        raise api.unexpected(response)
    code = answer["error"]["data"]["code"]
    if code == "unauthenticated":
        raise Refused(
            code,
            f"{api.url} refused the key ({code}). MCP takes a Connection's key that is neither "
            "revoked nor expired, and never the operator key.",
        )
    raise Refused(code, f"{code}: {answer['error']['message']}")


def call_tool(api: Api, name: str, arguments: object, *, probe: bool = False) -> Json:
    """What a `probe` loads is not counted as usage."""
    headers = {"x-apistash-probe": "1"} if probe else {}
    result = _request(api, "tools/call", {"name": name, "arguments": arguments}, headers)
    if result.get("isError"):
        error = json.loads(result["content"][0]["text"])["error"]
        raise Refused(error["code"], f"{error['code']}: {error['message']}")
    return dict(result["structuredContent"])


def pages(api: Api, method: str, field: str) -> Iterator[Json]:
    page = request(api, method)
    yield from page[field]
    while "nextCursor" in page:
        page = request(api, method, cursor=page["nextCursor"])
        yield from page[field]
