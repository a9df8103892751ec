"""What `apistash connect` prints."""

import json
import shutil
from pathlib import Path

from apistash.services.session.guidance import SETUP_BLOCK
from apistash_cli.commands.laptop.sync import say_synced
from apistash_cli.laptop.connect import instructions, wiring
from apistash_cli.laptop.connect.edits import Edit
from apistash_cli.laptop.sync import credentials
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.target import Target
from apistash_cli.remote.api import Json
from apistash_cli.remote.oauth import saved
from apistash_cli.system import output

_FIRST_START = {
    "claude-code": "asks you to trust the folder and its MCP server",
    "codex": "asks you to trust the folder. Trust the apistash hooks too, with /hooks",
    "gemini": "asks you to trust the folder, and to enable its subagents",
}


def show_plan(target: Target, edits: list[Edit], address: str, as_json: bool) -> None:
    """No diff, since what is in a file already can hold a key."""
    files = list_edits(edits, as_json)
    if as_json:
        return output.print_json({"files": files})
    output.say("\nThe server's entry, which holds no key:", "dim")
    if saved.split_address(address)[1]:
        output.say(json.dumps(wiring.entry_for(target, address), indent=2), "green")
    else:
        output.say(wiring.config_of(target).snippet(f"{address}/mcp", target.key_variable), "green")
    output.say("The start-up instruction:", "dim")
    return output.say(instructions.HOOK_BLOCK if target.hooks else SETUP_BLOCK, "green")


def list_edits(edits: list[Edit], as_json: bool) -> list[Json]:
    files = [{"path": shown(edit.path), "action": edit.action} for edit in edits]
    for file in [] if as_json else files:
        output.say(f"{file['action']:<9} {file['path']}")
    return files


def shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def tell(target: Target, report: Json, credential: Credential, show_key: bool) -> None:
    config = wiring.config_of(target)
    states = {
        "selected": f"starts each task as {report['agent']}",
        "selection_available": "has no assigned role, so it picks one (see --role)",
        "assignment_unavailable": "cannot see its assigned role; `apistash explain` says why",
        "disabled": "lacks the 'agents' capability, so it gets no role",
    }
    if target.role and report["status"] == "selection_available":
        states["selection_available"] = f"is told to load {target.role}"
    output.say(f"Connected: '{report['connection']}' {states[report['status']]}.", "bold green")
    found = credentials.find(target) if target.hooks else None
    hook_has_key = bool(found and found.identity == credential.identity)
    if target.hooks:
        say_synced(report["synced"])
        if not shutil.which("apistash"):
            output.warn("The hook runs `apistash`, which is not on your PATH: `uv tool install .`")
    if "key" in report and (show_key or not hook_has_key):
        output.say("No file here holds the key. The client can take it from its environment:")
        output.say(f"  {target.key_variable}={report['key']}")
    elif "key" in report and not target.has_helper:
        output.say(
            "Your login is enough for all of that. The MCP tools also need your key "
            f"in {target.key_variable}; `apistash connect {target.client} --json` shows it."
        )
    if isinstance(credential, credentials.SignIn):
        if not (target.hooks and target.client in ("claude-code", "codex")):
            output.say("For the MCP tools, the client itself asks you to sign in, once.")
    elif config.asks_for_key and target.root:
        output.say("VS Code asks for the key once.")
    if target.root:
        asked = _FIRST_START.get(target.client, "may ask you to trust the folder")
        output.say(
            f"The files above are safe to commit. At its first start here, the client {asked}.",
            "dim",
        )
