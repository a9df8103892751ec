"""The table of coding clients: where each keeps instructions and MCP servers, and in what shape."""

import json
from typing import Any, NamedTuple

SERVER = "apistash"
USUAL_INSTRUCTION_FILE = "AGENTS.md"

# VS Code asks for the key once, and keeps it in its own secret storage.
_KEY_INPUT = {
    "type": "promptString",
    "id": "apistash-key",
    "description": "The key of your apistash Connection",
    "password": True,
}


class ClientConfig(NamedTuple):
    title: str
    # The words by which a User-Agent header, or its name for itself, points to it.
    known_by: tuple[str, ...]
    instruction_file: str
    # The file and the table that list its MCP servers.
    file: str
    table: str
    # The server's entry, apart from its URL. It refers to the key, and never holds it.
    entry: dict[str, Any]
    # Otherwise it reads the key from the environment.
    asks_for_key: bool = False
    # The synced types whose every use its hook reports.
    reports: tuple[str, ...] = ()

    def snippet(self, url: str) -> str:
        """The whole of a config file that lists only this server."""
        entry = {"url": url} | self.entry
        if self.file.endswith(".toml"):
            lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in entry.items())
            return f"[{self.table}.{SERVER}]\n" + "".join(lines)
        inputs = {"inputs": [_KEY_INPUT]} if self.asks_for_key else {}
        return json.dumps({self.table: {SERVER: entry}} | inputs, indent=2) + "\n"


def _bearer(reference: str) -> dict[str, Any]:
    return {"headers": {"Authorization": f"Bearer {reference}"}}


CLIENTS = {
    "claude-code": ClientConfig(
        "Claude Code",
        ("claude-code", "claude code"),
        "CLAUDE.md",
        ".mcp.json",
        "mcpServers",
        # Without alwaysLoad, a server that is slow to start misses the first turn.
        {"type": "http", **_bearer("${APISTASH_KEY}"), "alwaysLoad": True},
        reports=("agents", "skills", "prompts"),
    ),
    "codex": ClientConfig(
        "Codex",
        ("codex",),
        "AGENTS.md",
        ".codex/config.toml",
        "mcp_servers",
        # Without omit_tools_from, it hides the tools until the model searches for them.
        {"bearer_token_env_var": "APISTASH_KEY", "omit_tools_from": ["deferred"]},
        reports=("agents",),
    ),
    "cursor": ClientConfig(
        "Cursor",
        ("cursor",),
        ".cursor/rules/apistash.mdc",
        ".cursor/mcp.json",
        "mcpServers",
        _bearer("${env:APISTASH_KEY}"),
    ),
    "copilot": ClientConfig(
        "Copilot in VS Code",
        ("copilot", "visual studio code"),
        ".github/copilot-instructions.md",
        ".vscode/mcp.json",
        "servers",
        {"type": "http", **_bearer("${input:apistash-key}")},
        asks_for_key=True,
        reports=("agents", "skills"),
    ),
    "gemini": ClientConfig(
        "Gemini CLI",
        ("gemini",),
        "GEMINI.md",
        ".gemini/settings.json",
        "mcpServers",
        {"type": "http", **_bearer("${APISTASH_KEY}")},
        reports=("skills",),
    ),
    "opencode": ClientConfig(
        "OpenCode",
        ("opencode",),
        "AGENTS.md",
        "opencode.json",
        "mcp",
        {"type": "remote", **_bearer("{env:APISTASH_KEY}"), "oauth": False},
    ),
}


def client_in(text: str) -> str | None:
    """The client that a User-Agent header, or a client's name for itself, points to."""
    text = text[:200].lower()
    known = ((name, word) for name, client in CLIENTS.items() for word in client.known_by)
    return next((name for name, word in known if word in text), None)
