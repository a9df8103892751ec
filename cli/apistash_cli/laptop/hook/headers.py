"""`apistash hook CLIENT --headers`: gives a client the key for its MCP connection.

A repository chooses the address that the client connects to, so the key is given only if that is
the address that the key belongs to. Otherwise the client's entry falls back on its variable.
"""

import json
import os
import time
import tomllib
from contextlib import suppress
from pathlib import Path

from apistash_cli.laptop.sync import credentials
from apistash_cli.laptop.sync.disk import read_json
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.laptop.sync.target import Target, project_of

# A client keeps what it is given until it is refused, so a token should have most of its hour left.
LASTING_SECONDS = 50 * 60


def main(arguments: list[str]) -> None:
    headers = {}
    with suppress(Exception):  # a helper that fails would stop the connection
        client, here = arguments[0], Path.cwd()
        root = None if "--user" in arguments else project_of(here) or here
        target = Target.of(client, root)
        credential = credentials.find(target)
        if (
            credential
            and (addresses := _addresses(client, here))
            and all(credentials.is_mcp_address(each, credential.url) for each in addresses)
            and not (client == "claude-code" and _hook_used_variable(target))
        ):
            headers["Authorization"] = f"Bearer {credential.token(LASTING_SECONDS)}"
    print(json.dumps(headers))


def _hook_used_variable(target: Target) -> bool:
    """Claude Code hides the key's variable from this helper, but not from the hook.

    Both start together, and must use the same key. So this waits a moment for the hook's word, and
    with none, as on a reconnection, goes by its last.
    """
    path, started = credentials.source_note(target), time.time()
    while read_json(path).get("at", 0) < started - 0.5 and time.time() < started + 1:
        time.sleep(0.02)
    return bool(read_json(path).get("variable"))


def _addresses(client: str, here: Path) -> set[str | None]:
    """Every address to which the client may send what this prints."""
    if client != "codex":
        return {os.environ.get("CLAUDE_CODE_MCP_SERVER_URL")}
    # Codex does not say. It merges these files, so a project's can redirect the person's entry.
    folders = [LAYOUTS[client].home(), *(each / ".codex" for each in (here, *here.parents))]
    files = [file for folder in folders if (file := folder / "config.toml").is_file()]
    return {
        entry.get("url")
        for file in files
        for name, entry in tomllib.loads(file.read_text("utf-8-sig")).get("mcp_servers", {}).items()
        if (name == "apistash" and "url" in entry)
        or "apistash" in entry.get("http_headers_helper", "")
    }
