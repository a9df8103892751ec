"""Every documented command, flag, route, tool, operation and stack parameter is still there.

surface.json lists them. A name leaves it only with an upgrade step in CHANGELOG.md.
"""

import json
import re
from pathlib import Path

import typer

from apistash.transport.openapi import document
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.local import template
from tests.support.command import whole_app

PROMISED = Path(__file__).with_name("surface.json")


def commands(command, words):
    flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
    yield words, {flag for flag in flags if flag.startswith("-")}
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{words} {name}")


def fields(schema, root):
    """The names of an object's fields, over all of its alternatives."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return fields(target, root)
    alternatives = schema.get("anyOf", schema.get("oneOf", ()))
    return set(schema.get("properties", ())).union(*(fields(each, root) for each in alternatives))


def surface():
    found = dict(commands(typer.main.get_command(whole_app()), "apistash"))
    # No URL shows the name of a path parameter.
    found["routes"] = {re.sub(r"\{\w+", "{", route.key) for route in template.routes()}
    for section in ("Parameters", "Outputs"):
        found[f"stack {section.lower()}"] = set(template.load()[section])
    openapi = document()
    for path, methods in openapi["paths"].items():
        if post := methods.get("post"):
            for side, body in (("takes", post["requestBody"]), ("gives", post["responses"]["200"])):
                found[f"{path} {side}"] = fields(
                    body["content"]["application/json"]["schema"], openapi
                )
    workspace = Workspace.model_json_schema()
    found["workspace file"] = fields(workspace, workspace)
    for name, schema in workspace["properties"].items():
        if inner := fields(schema.get("items", schema), workspace):
            found[f"workspace file, {name}"] = inner
    return found


def lost(promised, today):
    gone = [place for place in promised if place not in today]
    kept = [place for place in promised if place in today]
    return gone + [
        f"{p} {n}" for p in kept for n in promised[p].split(", ") if n not in {"", *today[p]}
    ]


def test_nothing_that_was_documented_is_lost():
    promised, today = json.loads(PROMISED.read_text()), surface()
    assert lost(promised, today) == []

    del today["apistash logout"]  # the control
    today["apistash apply"].remove("--prune")
    assert lost(promised, today) == ["apistash logout", "apistash apply --prune"]
