"""The list of the coding clients, and the way to each one's adapter."""

from importlib import import_module
from types import ModuleType

from apistash_cli.system.failure import Failure

# A client's name on the command line, and its package in this folder.
PACKAGES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "copilot": "copilot",
    "cursor": "cursor",
    "opencode": "opencode",
}


def check_name(client: str | None) -> None:
    """Refuses a client that was named and is not known."""
    if client is not None and client not in PACKAGES:
        raise Failure(f"The client must be one of: {', '.join(PACKAGES)}.")


def load(client: str, part: str) -> ModuleType:
    """Imports one module of an adapter, so that a start loads only that."""
    return import_module(f"apistash_cli.clients.{PACKAGES[client]}.{part}")
