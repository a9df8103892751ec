"""Tells the server which items a session or a subagent was given, for its counts of usage.

Only types, names and versions are sent. See docs/usage.md.
"""

import json
import time
from contextlib import suppress

from apistash_cli.laptop.sync import credentials, roles
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.server import Revoked, Unreachable, ask
from apistash_cli.laptop.sync.target import Target

SECONDS = 2.4
MOST_ITEMS = 1_000
# Each client's tool for loading a Skill, and the argument that names it.
_SKILL_TOOLS = {"Skill": "skill", "skill": "skill", "activate_skill": "name"}


def session_given(client: str, copy: Copy, agent: str) -> Json:
    """`agent` is the subagent that the person started the client as, if any."""
    role = copy.record["role"]
    selected = (i for i in copy.items("agents") if i["name"] == role["name"])
    usual = next(selected, None) if role["status"] == "selected" else None
    return _with_rules(client, copy, _native(copy, agent, "agents") or usual)


def subagent_started(target: Target, copy: Copy, agent: str) -> None:
    _send_for(target, _with_rules(target.client, copy, _native(copy, agent, "agents")))


def skill_used(target: Target, event: Json) -> None:
    """For the event of a tool's use or of a typed command. One that is not ours sends nothing."""
    name = event.get("command_name")
    if argument := _SKILL_TOOLS.get(str(event.get("tool_name") or event.get("toolName"))):
        given = event.get("tool_input") or event.get("toolArgs") or {}
        name = (json.loads(given) if isinstance(given, str) else given).get(argument)
    if item := _native(Copy.of(target), str(name or "").lstrip("/"), "skills", "prompts"):
        _send_for(target, _report(target.client, [item]))


def send(credential: Credential, report: Json) -> None:
    """A report that cannot be sent is dropped, so that counting never stops any work."""
    if report["items"]:
        with suppress(Revoked, Unreachable):
            ask(credential, "/v1/sync/used", report, time.monotonic() + SECONDS)


def _send_for(target: Target, report: Json) -> None:
    if report["items"] and (credential := credentials.find(target)):
        send(credential, report)


def _native(copy: Copy, local: str, *types: str) -> Json | None:
    items = (item for type in types for item in copy.items(type))
    return next((item for item in items if item["local"] == local and item["native"]), None)


def _with_rules(client: str, copy: Copy, role: Json | None) -> Json:
    """A role, if there is one, and the always-on Rules that join it."""
    items = [role] if role else []
    for item in copy.items("rules"):
        rule = copy.definition(item)
        if roles.is_always_on(rule) and roles.joins(rule, role["name"] if role else ""):
            items.append(item)
    return _report(client, items)


def _report(client: str, items: list[Json]) -> Json:
    fields = ("type", "name", "version")
    return {"client": client, "items": [{f: i[f] for f in fields} for i in items[:MOST_ITEMS]]}
