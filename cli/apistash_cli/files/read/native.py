"""The native Markdown form, which holds all of an Agent, Rule or Prompt. See docs/import.md."""

import re
from pathlib import Path

from apistash import Json
from apistash.models.definitions.agent import MAX_COMPONENTS, Agent, Component
from apistash.models.definitions.base import Definition
from apistash.models.kinds import SHARING
from apistash_cli.files.read import front_matter
from apistash_cli.files.read.source import Source
from apistash_cli.files.specs import AgentSpec, Placed, PromptSpec, RuleSpec
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_tree
from apistash_cli.text.front_matter import as_yaml, block_of
from apistash_cli.text.sections import trimmed

MARK, FORMAT = "apistash", 1
# The other types that have this form, each with the field that is written as the file's text.
_OTHERS: dict[str, tuple[type[Placed], str]] = {
    "rule": (RuleSpec, "instructions"),
    "prompt": (PromptSpec, "template"),
}

# Found by line and not as Markdown, so that a fence which a text leaves open swallows nothing.
_FENCE = "```yaml component"
_OPENING = re.compile(rf"^{_FENCE}[ \t]*$", re.MULTILINE)
_CLOSING = re.compile(r"^```[ \t]*$", re.MULTILINE)
_LOOKALIKE = rf"(?m)^(?=\\*{_FENCE}[ \t]*$)"


def is_native(text: str) -> bool:
    return bool(re.search(rf"(?m)^{MARK}: *\d", block_of(text)[0]))


def read(path: Path, text: str) -> Source:
    block, body = block_of(text)
    fields = {"name": path.stem} | _mapping(block, text.count("\n", 0, text.index(block)))
    if fields.pop(MARK, None) != FORMAT:
        raise Failure(f"this release reads only '{MARK}: {FORMAT}'. Upgrade to read the file.")
    if (word := str(fields.pop("type", "agent"))) in _OTHERS:
        model, text_field = _OTHERS[word]
        spec = model.parse(_with_text(fields, text_field, body))
    elif word == "agent":
        spec = _agent(fields, text, body)
    else:
        raise Failure("type: must be agent, rule or prompt")
    return Source(
        path, spec.name, spec.definition(), True, spec.space, spec.exposed, spec.sharing()
    )


def _agent(fields: Json, text: str, body: str) -> AgentSpec:
    lead, *rest = _OPENING.split(body, MAX_COMPONENTS + 1)
    if len(rest) > MAX_COMPONENTS:
        raise Failure(f"components: over the limit of {MAX_COMPONENTS} entries")
    line, components = text.count("\n", 0, len(text) - len(body)) + lead.count("\n"), []
    for part in rest:
        if (closing := _CLOSING.search(part)) is None:
            raise Failure(f"line {line + 1}: this component's block has no closing ```")
        header = _mapping(part[: closing.start()], line, most_values=100)
        components.append(_with_text(header, "instructions", part[closing.end() :]))
        line += part.count("\n")
    return AgentSpec.parse(_with_text(fields, "identity", lead) | {"components": components})


def _mapping(text: str, lines_before: int, most_values: int = 50_000) -> Json:
    try:
        fields = yaml_tree.parse(text, most_values, front_matter.MAX_CHARACTERS).data
    except yaml_tree.BadYaml as error:
        line = lines_before + (error.position or (1, 1))[0]
        raise Failure(f"line {line}: {error.cause}") from None
    if not isinstance(fields, dict):
        raise Failure(f"line {lines_before + 1}: must hold fields, such as 'key: tone'")
    return fields


def _with_text(fields: Json, name: str, below: str) -> Json:
    text = re.sub(rf"(?m)^\\(?=\\*{_FENCE}[ \t]*$)", "", trimmed(below))
    if name in fields and text:
        raise Failure(f"{name}: is given both as a field and as text; keep one")
    ending = "\n" if fields.pop("final_newline", False) is True else ""
    return {name: text + ending} | fields


def write_other(word: str, item: Json, definition: Definition) -> str:
    """Writes a Rule or a Prompt. `word` is 'rule' or 'prompt'."""
    own, text_field = definition.model_dump(mode="json", exclude_defaults=True), _OTHERS[word][1]
    text = own.pop(text_field)
    fields = {MARK: FORMAT, "type": word} | _placement(item) | own
    return _block("---", fields, "---", text_field, text) + "\n"


def _placement(item: Json) -> Json:
    """The fields for an item's name, space and sharing. `item` needs only a name."""
    fields: Json = {"name": item["name"]}
    fields |= {"space": item["space"]} if ":" in item.get("space", "") else {}
    fields |= {} if item.get("exposed", True) else {"exposed": False}
    return fields | {setting: True for setting in SHARING if item.get(setting)}


def write(item: Json, agent: Agent) -> str:
    fields = {MARK: FORMAT} | _placement(item)
    fields |= agent.model_dump(include={"description", "front_matter"}, exclude_defaults=True)
    blocks = [_block("---", fields, "---", "identity", agent.identity)]
    blocks += (
        _block(_FENCE, _labels(c), "```", "instructions", c.instructions) for c in agent.components
    )
    return "\n\n".join(blocks) + "\n"


def _labels(component: Component) -> Json:
    usual = Component(key=component.key, instructions="")
    labels = ("name", "category_key", "category_name", "description", "load_when")
    given = {each: getattr(component, each) for each in labels}
    return {"key": component.key} | {k: v for k, v in given.items() if v != getattr(usual, k)}


def _block(opening: str, fields: Json, closing: str, name: str, text: str) -> str:
    shown = trimmed(text)
    if text not in (shown, shown + "\n") or re.search(r"[\r\0]", text):
        # No editor would keep it as it is.
        fields, shown = fields | {name: text}, ""
    elif text != shown:
        fields = fields | {"final_newline": True}
    escaped = re.sub(_LOOKALIKE, r"\\", shown)
    return f"{opening}\n{as_yaml(fields)}{closing}" + (f"\n\n{escaped}" if shown else "")
