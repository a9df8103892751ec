"""`apistash hook CLIENT --headers`: gives a client the login for its MCP connection.

A repository chooses the address that the client connects to, so the login is given only if that is
the address that it belongs to. Otherwise the client's entry falls back on its variable.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients import setup
from apistash_cli.laptop import credentials
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.project import Project
from apistash_cli.system.state import read_json

# A client keeps what it is given until it is refused, so a token should have most of its hour left.
LASTING_SECONDS = 50 * 60


def main(arguments: list[str]) -> None:
    headers: dict[str, str] = {}
    with suppress(Exception):  # a helper that fails would stop the connection
        headers = _headers(arguments[0], "--beside-key" in arguments)
    print(json.dumps(headers))


def _headers(client: str, is_beside_key: bool) -> dict[str, str]:
    """With `is_beside_key`, the entry also sends the variable's key, which the server prefers."""
    here = Path.cwd()
    project = projects.find(here) or projects.at(here)
    credential = credentials.find(project, client)
    addresses = setup.of(client).helper_addresses(here)
    if not addresses or not all(_is_of(address, credential.url) for address in addresses):
        return {}
    overrides = isinstance(credential, credentials.ProjectKey) or not is_beside_key
    if overrides and _hook_used_variable(project, client):
        return {}
    token = credential.token(LASTING_SECONDS)
    return {"Authorization": f"Bearer {token}"} | (
        {setup.KEY_HEADER: token} if overrides and is_beside_key else {}
    )


def _is_of(address: str | None, url: str) -> bool:
    return bool(address and address.endswith("/mcp") and credentials.split(address)[0] == url)


def _hook_used_variable(project: Project, client: str) -> bool:
    """Whether the hook took its key from the variable, which clients hide from this helper.

    Both start together, and must use the same key. So this waits a moment for the hook's note. If
    none comes, as on a reconnection, it reads the last one.
    """
    path, started = credentials.source_note(project, client), time.time()
    while _written_at(path) < started - 0.5 and time.time() < started + 1:
        time.sleep(0.02)
    return bool(read_json(path).get("variable"))


def _written_at(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
