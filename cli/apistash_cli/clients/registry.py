"""The list of the coding clients, and the way to each one's adapter."""

from importlib import import_module
from types import ModuleType

# A client's name on the command line, and its package in this folder.
PACKAGES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "copilot": "copilot",
    "cursor": "cursor",
    "opencode": "opencode",
}


def load(client: str, part: str) -> ModuleType:
    """Imports one module of an adapter, so that a start loads only that."""
    return import_module(f"apistash_cli.clients.{PACKAGES[client]}.{part}")
