"""Lint findings and token estimates for a definition of any type."""

import re
from collections.abc import Mapping

from pydantic_core import to_json

from apistash.analysis import lint, lint_others
from apistash.analysis.tokens import Tokens, agent_tokens, estimate_tokens
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import Skill

BYTES_PER_TOKEN = 4
TOKENS_TO_LIST = 70
_PART = re.compile(r"(agents|commands)/.+\.md|skills/[^/]+/SKILL\.md")


def findings_in(definition: Definition, files: Mapping[str, bytes]) -> list[lint.Finding]:
    """Lints a definition of any type. `files` are a folder's, by path."""
    match definition:
        case Agent():
            return lint.findings(definition)
        case Rule():
            return list(lint_others.rule_findings(definition))
        case Prompt():
            return list(lint_others.prompt_findings(definition))
        case Skill():
            return list(lint_others.skill_findings(definition, files))
        case Plugin():
            return list(lint_others.file_findings(files))
    texts = ((name, text) for name, text in definition if isinstance(text, str))
    return [finding for name, text in texts for finding in lint.hazards_in(text, name)]


def tokens_of(definition: Definition) -> Tokens:
    """What a task is sent at its start, and what more it can load."""
    if isinstance(definition, Agent):
        return agent_tokens(definition)
    if isinstance(definition, Skill):
        on_demand = definition.main_file.size // BYTES_PER_TOKEN
        return Tokens(at_start=estimate_tokens(definition.description), on_demand=on_demand)
    if isinstance(definition, Plugin):  # without reading its files: a line lists each part
        parts = [file for file in definition.files if _PART.fullmatch(file.path)]
        on_demand = sum(file.size for file in parts) // BYTES_PER_TOKEN
        return Tokens(at_start=TOKENS_TO_LIST * len(parts), on_demand=on_demand)
    outline, body = (estimate_tokens(to_json(t).decode()) if t else 0 for t in definition.split())
    return Tokens(at_start=outline, on_demand=body)
