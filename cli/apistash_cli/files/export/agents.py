"""An Agent as the files of other tools. Only the skill form can load a component on demand."""

import re
from collections.abc import Callable
from typing import Any

import tomlkit

from apistash.models.definitions.agent import Agent, Component
from apistash.models.definitions.base import Json
from apistash_cli.files.export.settings import known_to
from apistash_cli.files.read.native import as_yaml

Files = dict[str, str]


def _headed(component: Component) -> str:
    text = component.instructions.strip("\n")
    return text if text.startswith("#") else f"## {component.name}\n\n{text}"


def _body(agent: Agent, conditional: Callable[[Component], str]) -> str:
    parts = (conditional(each) if each.load_when else _headed(each) for each in agent.components)
    return "\n\n".join(filter(None, [agent.identity.strip("\n"), *parts])) + "\n"


def _inline(component: Component) -> str:
    heading, _, rest = _headed(component).partition("\n")
    return f"{heading}\n\n> Applies when: {' '.join(str(component.load_when).split())}\n{rest}"


def _fields(name: str, agent: Agent, tool: str | None = None) -> Json:
    kept = known_to(tool, "agents", agent.front_matter) if tool else agent.front_matter
    # These tools need a description.
    return {"name": name, "description": agent.description or name} | {
        key: value for key, value in kept.items() if key != "name"
    }


def _markdown(fields: Json, body: str) -> str:
    return f"---\n{as_yaml(fields)}---\n\n{body}"


def claude_code(name: str, agent: Agent) -> Files:
    return {f"{name}.md": _markdown(_fields(name, agent, "claude-code"), _body(agent, _inline))}


def copilot(name: str, agent: Agent) -> Files:
    fields = _fields(name, agent, "copilot") | {"name": agent.front_matter.get("name", name)}
    return {f"{name}.agent.md": _markdown(fields, _body(agent, _inline))}


def codex(name: str, agent: Agent) -> Files:
    body = tomlkit.string(_body(agent, _inline), multiline=True)
    fields = _without_nulls(_fields(name, agent, "codex")) | {"developer_instructions": body}
    return {f"{name}.toml": tomlkit.dumps(fields)}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_without_nulls(each) for each in value if each is not None]
    return value


def skill(name: str, agent: Agent) -> Files:
    body, links, files = _body(agent, lambda _: ""), "", dict[str, str]()
    for each in filter(lambda component: component.load_when, agent.components):
        # An imported reference is named by its path, which the body's own links still use.
        own = re.fullmatch(r"(?i)(?!(.*/)?skill\.md$)(\w[\w -]*/)*\w[\w. -]*\.[a-z]+", each.name)
        path = each.name if own else f"references/{each.key}.md"
        while any(path.lower() == taken.lower() for taken in files):
            path += ".md"
        files[path] = each.instructions.rstrip("\n") + "\n"
        if path not in body:
            condition = " ".join(str(each.load_when).split()).rstrip(".")
            links += f"- {condition}: read [{each.key}]({path}).\n"
    whole = _markdown(_fields(name, agent), body + (f"\n## References\n\n{links}" if links else ""))
    return {f"{name}/{path}": text for path, text in ({"SKILL.md": whole} | files).items()}


FORMATS = {
    "claude-code": claude_code,
    "claude": claude_code,
    "copilot": copilot,
    "codex": codex,
    "skill": skill,
}
