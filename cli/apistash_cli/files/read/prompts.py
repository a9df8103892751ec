"""Each client's slash commands, as Prompts."""

import re

from apistash import Json
from apistash.models.definitions.prompt import ARGUMENT, Prompt
from apistash_cli.clients.formats import Formats
from apistash_cli.clients.translate.prompts import HAND_OVER, agent_of
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.source import Source
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import name_for
from apistash_cli.text.sections import trimmed

# Claude Code gives each argument of an MCP prompt one word, unless the words are in quotes.
_QUOTE_IT = "Put several words in quotes."
_PLACEHOLDER = re.compile(rf"\{{\{{({ARGUMENT})\}}\}}")
# Copilot's ${input:NAME} and ${input:NAME:description}.
_INPUT = re.compile(rf"\$\{{input:({ARGUMENT})(?::([^{{}}]*))?\}}")


def prompt_from(at: Location, client: Formats | None, fields: Json, body: str) -> Source:
    """Keeps the text as typed, and adds last lines through which MCP can pass its arguments."""
    if not body.strip():
        if not (agent := agent_of(fields)[0]):
            raise Failure("the body is empty: there is no template")
        body = HAND_OVER.format(agent)
    name = name_for(fields.get("name") or "-".join([*at.namespace, at.stem]), "prompt")
    hint = str(fields.get("argument-hint") or "")
    free_text = f"{hint or 'Optional text.'} {_QUOTE_IT}"
    written = set(_PLACEHOLDER.findall(body))
    # By an argument's name: what stands before its value in the last lines, and its description.
    carried = {
        each[1]: (f"${{input:{each[1]}}} = ", each[2] or "") for each in _INPUT.finditer(body)
    }
    arguments = []
    if client and (own := _PLACEHOLDER.fullmatch(client.arguments)) and own[1] in written:
        arguments.append({"name": own[1], "description": free_text})
    else:
        is_used = hint or re.search(r"\$(ARGUMENTS|[0-9])", body)
        carried["arguments"] = ("$ARGUMENTS = " if is_used else "", free_text)
    carried = {name: each for name, each in carried.items() if name not in written}
    values = "\n".join(f"{label}{{{{{name}}}}}" for name, (label, _) in carried.items())
    arguments += ({"name": name, "description": told} for name, (_, told) in carried.items())
    prompt = {
        "description": fields.get("description", "").strip(),
        "template": trimmed(f"{trimmed(body)}\n\n{values}"),
        "arguments": arguments,
        "front_matter": {k: v for k, v in fields.items() if k not in ("name", "description")},
    }
    return Source(at.file, name, Prompt.parse(prompt))
