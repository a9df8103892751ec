"""Writes a Prompt as one client's slash command. Pure."""

import re

from apistash_cli.laptop.sync import formats
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.subagent_settings import model_for

# What each client replaces with the text after the command. The others add that text themselves.
_MARKERS = {"claude-code": "$ARGUMENTS", "gemini": "{{args}}"}
_CLAUDE_SETTINGS = (
    *("argument-hint", "arguments", "allowed-tools", "disable-model-invocation", "user-invocable"),
    *("when_to_use", "context", "effort", "hooks"),
)
# `push` ends a template with such lines, to carry arguments over MCP. A client needs none.
_CARRIER = re.compile(
    r"(?m)\n\n?(?:(?:\$ARGUMENTS|\$\{input:[\w.-]+\}) = \{\{[\w.-]+\}\}$|\{\{arguments\}\}\Z)"
)


def command_text(name: str, prompt: Json, client: str) -> str:
    kept, body = prompt.get("front_matter", {}), _body(prompt, client)
    fields = {"description": prompt["description"] or name}
    if client == "cursor":
        return body + "\n"
    if client == "gemini":
        return formats.toml(fields | {"prompt": body})
    if client != "claude-code":
        return formats.markdown({"name": name, **fields, "disable-model-invocation": True}, body)
    if len(names := [argument["name"] for argument in prompt["arguments"]]) > 1:
        fields["argument-hint"] = " ".join(f"[{each}]" for each in names)
    fields |= {setting: kept[setting] for setting in _CLAUDE_SETTINGS if setting in kept}
    if "context" in kept and "agent" in kept:  # in a Copilot prompt, `agent` means another thing
        fields["agent"] = kept["agent"]
    return formats.markdown(fields | model_for(kept, client), body)


def _body(prompt: Json, client: str) -> str:
    marker, body = _MARKERS.get(client), _CARRIER.sub("", prompt["template"])
    used = [each for each in prompt["arguments"] if f"{{{{{each['name']}}}}}" in body]
    if marker and len(used) == 1:
        body, used = body.replace(f"{{{{{used[0]['name']}}}}}", marker), []
    if marker:
        body = re.sub(r"\$ARGUMENTS(?![\[\w])", lambda _: marker, body)
    meanings = [
        f"{{{{{each['name']}}}}}" + (f" ({each['description']})" if each["description"] else "")
        for each in used
    ]
    meanings += dict.fromkeys(re.findall(r"\$\{input:[\w.-]+", body))
    meanings += ["$ARGUMENTS"] * (not marker and "$ARGUMENTS" in body)
    if not meanings:
        return body
    listed = ", ".join(each + "}" * each.startswith("${") for each in meanings)
    return f"{body}\n\nTake {listed} from the user's request" + (f": {marker}" if marker else ".")
