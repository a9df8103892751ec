"""A Prompt as a client's slash command."""

import re

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.formats import ARGUMENTS, MANUAL_ONLY, File, Formats, Item, Written
from apistash_cli.clients.translate.settings import Kept
from apistash_cli.clients.translate.syntax import translated
from apistash_cli.text import front_matter
from apistash_cli.text.names import name_for

# `push` ends a template with such lines, to carry arguments over MCP. A client needs none.
_CARRIER = re.compile(
    r"(?m)\n\n?(?:(?:\$ARGUMENTS|\$\{input:[\w.-]+\}) = \{\{[\w.-]+\}\}$|\{\{arguments\}\}\Z)"
)
# It is also the whole template of a command that only names an agent.
HAND_OVER = "Hand this task to the agent `{}`."


def write(client: Formats, item: Item) -> Written:
    prompt, kept = item.definition, Kept(client, item)
    body = _CARRIER.sub("", prompt["template"].replace(ARGUMENTS, ""))
    used = [each for each in prompt["arguments"] if f"{{{{{each['name']}}}}}" in body]
    settings, (agent, reads_only) = kept.accepted(), agent_of(kept.all)
    if not kept.is_own and not client.command_file and item.place != "export":
        settings.pop("model", None)  # a skill has none, and it is not worth a second file
    if not item.is_listed:
        settings[MANUAL_ONLY] = True
    if agent and body == HAND_OVER.format(agent):
        body = ""
    called = client.file_name("agents", name_for(agent))
    if agent and not kept.is_own and not settings.keys() & {"agent", "mode"}:
        settings |= client.runs_agent(called)
    if len(used) > 1 and "argument-hint" in client.settings.get("prompts", ()):
        settings.setdefault("argument-hint", " ".join(f"[{each['name']}]" for each in used))
    fields = {"description": prompt["description"]} if prompt["description"] else {}
    files, lost = dict[str, str](), tuple[str, ...]()
    form = client.prompt_file(item.place, settings, body)
    if not form or item.place != "export":
        if client.command_file and "agent" in settings:
            text = body or "Do your task."
        else:
            lead = HAND_OVER.format(agent if client.display_name == "name" else called)
            text = f"{lead}\n\n{body}" if agent else body
        text, lost = translated(client, kept, text.rstrip("\n"), used)
        files = command_files(client, item.name, fields | settings, text)
    if form:
        for each in used:
            body = body.replace(f"{{{{{each['name']}}}}}", form[1].format(each["name"]))
        files[form[0].format(item.name)] = front_matter.markdown(fields | settings, body)
    carried = {*settings, MANUAL_ONLY, *(("agent", "mode", "context") if agent else ())}
    unenforced = kept.unenforced(carried)
    if reads_only and not settings.keys() & {"agent", "mode"}:
        unenforced += (f"in {client.title} it does not run in an agent that only reads",)
    units = (path.removesuffix("/SKILL.md") for path in files)
    return Written(
        {path: File.of(text) for path, text in files.items()},
        tuple(unit for unit in units if not unit.startswith(f"skills/{item.name}/")),
        item.name,
        offered=False,
        lost=kept.lost(carried) + lost,
        unenforced=unenforced,
    )


def command_files(client: Formats, name: str, fields: Json, text: str) -> dict[str, str]:
    """What only a person can start: a command, or else a skill that is kept from the model."""
    if client.command_file:
        return {client.command_file.format(name): client.command_text(fields, text)}
    skill = {"name": name, "description": fields.get("description", name), MANUAL_ONLY: True}
    if isinstance(hint := fields.get("argument-hint"), str):
        skill["argument-hint"] = hint
    files = {"SKILL.md": front_matter.markdown(skill, text)} | client.manual_skill_files(
        lambda _: ""
    )
    return {f"skills/{name}/{path}": each for path, each in files.items()}


def agent_of(settings: Json) -> tuple[str, bool]:
    """Returns the agent that a command runs, and whether that is a built-in read-only one.

    The name is empty for any built-in agent.
    """
    agent = settings.get("agent") or settings.get("mode")
    if not isinstance(agent, str):
        return "", False
    for client in formats.every():
        if agent.lower() in client.built_in_agents:
            return "", client.built_in_agents[agent.lower()]
    # `mode` is Copilot's older word for it, and means anything at all in other people's files.
    return (agent if "agent" in settings else ""), False
