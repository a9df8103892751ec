"""Writes an item in one format: its files by relative path, and what was lost on the way."""

import re
from dataclasses import dataclass, field

from apistash.analysis.skill_format import departures
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition, Json
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.rule import Rule
from apistash_cli.files.export import agents
from apistash_cli.files.export.settings import known_to
from apistash_cli.files.read import front_matter, native

# The last lines that `push` gives a command, to carry its arguments over MCP.
_CARRIERS = re.compile(
    r"(?:\$ARGUMENTS = |\$\{input:[\w.-]+\} = )\{\{[\w.-]+\}\}|\{\{arguments\}\}"
)


@dataclass(frozen=True)
class Form:
    files: dict[str, str]
    warnings: list[str] = field(default_factory=list)


def form_of(item: Json, content: Definition, format: str) -> Form:
    """For an Agent, a Rule or a Prompt. A Skill has one form, which is its own files."""
    name, placed = item["name"], (item["name"], item["space"], item["exposed"])
    if isinstance(content, Agent):
        if format == "native":
            return Form({f"{name}.md": native.write(*placed, content)})
        return _agent(name, content, format)
    if format == "native":
        text = native.write_other(item["type"].removesuffix("s"), *placed, content)
        return Form({f"{item['type']}/{name}.md": text})
    if isinstance(content, Rule) and format in ("claude-code", "copilot", "cursor"):
        return _rule(name, content, format)
    if isinstance(content, Prompt) and format in ("claude-code", "copilot", "codex"):
        return _prompt(name, content, format)
    return Form({}, [f"the format {format} has no such files, so it is left out"])


def _agent(name: str, agent: Agent, format: str) -> Form:
    if format == "cursor":
        return Form({}, ["Cursor reads Claude Code's agents, so use --format claude-code"])
    files = agents.FORMATS[format](name, agent)
    if format == "skill":
        return Form(files, departures(front_matter.read(next(iter(files.values())))[0]))
    return Form(
        files, _left_out(agent.front_matter, known_to(format, "agents", agent.front_matter))
    )


def _rule(name: str, rule: Rule, format: str) -> Form:
    fields: Json = {"description": rule.description} if rule.description else {}
    globs, body, warnings = rule.globs, rule.instructions.strip("\n"), []
    if rule.agents:
        warnings.append(f"it will apply beside every role, and not only {', '.join(rule.agents)}")
    if rule.load_when and globs:
        warnings.append("its load_when is left out, so only its globs will load it")
    elif rule.load_when and format == "claude-code":
        body = f"> Applies when: {' '.join(rule.load_when.split())}\n\n{body}"
    elif rule.load_when:  # these clients choose such a rule by its description
        fields = {"description": rule.load_when}
    if format != "claude-code" and any(each.startswith("!") for each in globs):
        warnings.append("this client may not honour a glob that starts with !")
    if format == "claude-code":
        path, fields = f"rules/{name}.md", fields | ({"paths": globs} if globs else {})
    elif format == "copilot":
        path = f"instructions/{name}.instructions.md"
        fields |= {"applyTo": ",".join(globs) or "**"} if globs or rule.always_on else {}
    else:
        # Cursor reads its globs as typed, so quotes would become part of them.
        head = native.as_yaml(fields | {"alwaysApply": rule.always_on})
        text = f"---\n{head}globs: {','.join(globs)}".rstrip() + f"\n---\n\n{body}\n"
        return Form({f"rules/{name}.mdc": text}, warnings)
    return Form({path: _markdown(fields, body)}, warnings)


def _prompt(name: str, prompt: Prompt, format: str) -> Form:
    known = known_to(format, "prompts", prompt.front_matter)
    fields = ({"description": prompt.description} if prompt.description else {}) | known
    lines = prompt.template.rstrip("\n").split("\n")
    while len(lines) > 2 and _CARRIERS.fullmatch(lines[-1]) and _is_carried(lines):
        lines.pop()
    body = "\n".join(lines).rstrip("\n")
    used = [each.name for each in prompt.arguments if f"{{{{{each.name}}}}}" in body]
    for number, each in enumerate(used, 1):
        marker = "$ARGUMENTS" if len(used) == 1 else f"(argument {number} of: $ARGUMENTS)"
        body = body.replace(
            f"{{{{{each}}}}}", f"${{input:{each}}}" if format == "copilot" else marker
        )
    paths = {"claude-code": "commands/{}.md", "copilot": "prompts/{}.prompt.md"}
    path = paths.get(format, "prompts/{}.md").format(name)
    return Form({path: _markdown(fields, body)}, _left_out(prompt.front_matter, known))


def _is_carried(lines: list[str]) -> bool:
    """Whether the last line belongs to a paragraph of nothing but such lines."""
    return not lines[-2] or bool(_CARRIERS.fullmatch(lines[-2]))


def _markdown(fields: Json, body: str) -> str:
    # With no fields, a body that starts with a rule would be taken for front matter.
    head = f"---\n{native.as_yaml(fields) if fields else ''}---\n\n"
    return (head if fields or body.startswith("---") else "") + body + "\n"


def _left_out(settings: Json, known: Json) -> list[str]:
    names = [name for name in settings if name not in known and name != "name"]
    return [f"left out, as that tool would not accept it: {', '.join(names)}"] if names else []
