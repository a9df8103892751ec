"""Finds what in a client's own files would keep the role from reaching it. It changes nothing."""

import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from apistash.services.session.guidance import BLOCK_START
from apistash_cli.laptop.connect import hooks, server_entry, wiring
from apistash_cli.laptop.connect.edits import unchanged
from apistash_cli.laptop.sync.credentials import is_mcp_address, key_in_environment
from apistash_cli.laptop.sync.target import Target
from apistash_cli.remote.oauth.saved import split_address
from apistash_cli.text import jsonc

CODEX_READS_BYTES = 32 * 1024


def problems(target: Target, url: str) -> Iterator[str]:
    """`url` is that of the server that the hook uses, if it has one."""
    again = f"Run `apistash connect {target.client}{' --user' * (target.root is None)}`."
    for path, form in wiring.server_lists(wiring.config_of(target), target.root):
        address = server_entry.entry_in(unchanged(path).old, form).get("url")
        if not address:
            yield f"{path} does not list the apistash server, or cannot be read. {again}"
        elif url and not is_mcp_address(address, url):
            yield f"{path} names another server than your login's, which is {url}."
    if (file := wiring.instruction_file(target)) and BLOCK_START not in unchanged(file).old:
        yield f"{file}, which the client reads, lacks the start-up instruction. {again}"
    if not target.hooks:
        if not key_in_environment(target) and target.client != "copilot" and not _signs_in(target):
            yield f"{target.key_variable} is not set, so the client has no key."
        return
    if not shutil.which("apistash"):
        yield "The hook runs `apistash`, which is not on your PATH. Install it: `uv tool install .`"
    try:
        if not hooks.has_hooks(
            unchanged(file := wiring.hook_file(target)).old, target.client, not target.root
        ):
            yield f"{file} lacks the apistash hooks, or has older ones. {again}"
    except ValueError as error:
        yield f"{file}: {error}."
    yield from (
        f"{path} turns all hooks off." for path in _settings(target) if _turns_hooks_off(path)
    )
    if target.client == "codex" and not _codex_trusts_hooks(target):
        yield "Codex runs the hooks only once you trust them. Start it, and type /hooks."


def notes(target: Target) -> Iterator[str]:
    if target.hooks and not (target.has_helper or key_in_environment(target) or _signs_in(target)):
        yield (
            f"{target.key_variable} is not set, so the client cannot use apistash's MCP tools. The "
            "role, Rules and synced files do not need them."
        )
    file = wiring.instruction_file(target)
    if (
        target.client == "codex"
        and file
        and file.is_file()
        and file.stat().st_size > CODEX_READS_BYTES
    ):
        yield f"By default, Codex reads only the first 32 KiB of {file}."


def _signs_in(target: Target) -> bool:
    """Whether the client's entry is the account's address, which needs no variable."""
    path, form = wiring.server_lists(wiring.config_of(target), target.root)[0]
    return bool(split_address(str(server_entry.entry_in(unchanged(path).old, form).get("url")))[1])


def _settings(target: Target) -> list[Path]:
    names = ("settings.json", "settings.local.json", "copilot/settings.json")
    folders = dict.fromkeys([target.folder, target.layout.home()])
    return [folder / name for folder in folders for name in names if (folder / name).is_file()]


def _turns_hooks_off(path: Path) -> bool:
    text = unchanged(path).old
    with suppress(ValueError):
        every, gemini = (
            jsonc.node_at(text, "disableAllHooks"),
            jsonc.node_at(text, "hooksConfig", "enabled"),
        )
        return bool((every and every.data is True) or (gemini and gemini.data is False))
    return False


def _codex_trusts_hooks(target: Target) -> bool:
    """Codex keeps its trust under the path of the hook's file."""
    with suppress(ValueError):
        config = tomllib.loads(unchanged(target.layout.home() / "config.toml").old)
        trusted = config.get("hooks", {}).get("state", {})
        return any(key.startswith(f"{wiring.hook_file(target)}:") for key in trusted)
    return False
