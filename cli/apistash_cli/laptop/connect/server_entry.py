"""Adds apistash to a client's list of MCP servers, or takes it out when given no entry."""

import re
import tomllib

import tomlkit

from apistash.clients.configs import KEY_INPUT, SERVER, ClientConfig
from apistash.models.definitions.base import Json
from apistash_cli.text import jsonc

# Codex otherwise waits only a second for a server, which a cold start can pass.
_GRACE = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE} = 5000  # for apistash\n"


def listed(text: str, client: ClientConfig, entry: Json | None) -> str:
    if not client.file.endswith(".toml"):
        return in_json(text, client, entry)
    text = in_toml(text, client, entry)
    if entry is None:
        return text.replace(_GRACE_LINE, "", 1).lstrip("\n" * (text.strip() == _GRACE_LINE.strip()))
    return text if _GRACE in tomllib.loads(text) else _GRACE_LINE + text


def entry_in(text: str, client: ClientConfig) -> Json:
    """The entry that a file has now, or an empty one."""
    try:
        root = tomllib.loads(text) if client.file.endswith(".toml") else jsonc.parse(text).data
        return dict(root[client.table][SERVER])
    except (ValueError, LookupError, TypeError):
        return {}


def in_json(text: str, client: ClientConfig, entry: Json | None) -> str:
    new = text if text.strip() else "{}\n"
    root = jsonc.parse(new).data
    if not isinstance(root, dict) or not isinstance(root.get(client.table, {}), dict):
        raise ValueError(f"it must be an object, and so must its {client.table}")
    inputs = root.get("inputs", []) if client.asks_for_key else []
    if not isinstance(inputs, list):
        raise ValueError("its inputs must be a list")
    ours = [
        n for n, e in enumerate(inputs) if isinstance(e, dict) and e.get("id") == KEY_INPUT["id"]
    ]
    if entry:
        if "headersHelper" not in entry and "apistash" in entry_in(new, client).get(
            "headersHelper", ""
        ):
            new = jsonc.remove(new, client.table, SERVER, "headersHelper")
        if "headers" not in entry:
            new = _without_key(new, client, ours)
        new = jsonc.put(new, (client.table,), {SERVER: entry})
        if client.asks_for_key and "headers" in entry and not ours:
            place = ("inputs", len(inputs)) if inputs else ("inputs",)
            new = jsonc.put(new, place, KEY_INPUT if inputs else [KEY_INPUT])
        return new
    if SERVER not in root.get(client.table, {}):
        return text
    paths: list[tuple[str, str | int]] = [("inputs", n) for n in ours[:1]]
    for path in [(client.table, SERVER), *paths]:
        new = jsonc.remove(new, *path)
        if (left := jsonc.node_at(new, path[0])) and not new[
            left.value_start + 1 : left.end - 1
        ].strip():
            new = jsonc.remove(new, path[0])
    return "" if "".join(new.split()) == "{}" else new


def _without_key(text: str, client: ClientConfig, our_inputs: list[int]) -> str:
    """Takes out an earlier entry's key variable, which would keep the client from signing in."""
    headers = entry_in(text, client).get("headers")
    if isinstance(headers, dict) and "Authorization" in headers:
        place = ("headers", "Authorization") if len(headers) > 1 else ("headers",)
        text = jsonc.remove(text, client.table, SERVER, *place)
    return jsonc.remove(text, "inputs", our_inputs[0]) if our_inputs else text


def in_toml(text: str, client: ClientConfig, entry: Json | None) -> str:
    document = tomlkit.parse(text)
    servers = document.get(client.table, {})
    if not isinstance(servers, dict) or not isinstance(servers.get(SERVER, {}), dict):
        raise ValueError(f"its {client.table} must be tables")
    # Where it can, this edits the text: tomlkit moves comments away from what they describe.
    heading = f"[{client.table}.{SERVER}]\n"
    if entry is None:
        if SERVER not in servers:
            return text
        del servers[SERVER]
        left = re.sub(rf"(?m)^\n?{re.escape(heading)}(?:\w+ *=.*\n)*", "", text)
        same = _plain(left) in (document.unwrap(), {k: v for k, v in document.items() if v != {}})
        return left if same else tomlkit.dumps(document)
    if SERVER not in servers:
        if _plain(longer := f"{text}\n{heading}{tomlkit.dumps(entry)}".lstrip("\n" * (not text))):
            return longer
        servers[SERVER] = {}
    for name in {"bearer_token_env_var", "http_headers_helper"} - entry.keys():
        servers[SERVER].pop(name, None)  # the other way of giving it the key
    for name, value in entry.items():
        if servers[SERVER].get(name) != value:
            servers[SERVER][name] = value
    return tomlkit.dumps(document)


def _plain(toml: str) -> Json | None:
    try:
        return tomllib.loads(toml)
    except ValueError:
        return None
