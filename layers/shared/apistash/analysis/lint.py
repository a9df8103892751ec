"""What is likely to go wrong with an Agent, and what to do about it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Literal

from pydantic_core import to_json

from apistash.analysis import hazards
from apistash.analysis.tokens import agent_tokens, estimate_tokens
from apistash.models.base import Model
from apistash.models.definitions.agent import Agent, Component

HEAVY_TOKENS = 5_000
WORTH_DEFERRING_TOKENS = 300
# Gemini CLI and Codex drop the middle of a result of about 40,000 characters. Copilot moves far
# smaller ones to a file, but loses nothing. See "Long results" in docs/tools.md.
SHOWN_CHARACTERS = 30_000
MOST_PER_TEXT = 5

Rule = Literal[
    "vague-load-when",
    "missing-load-when",
    "hidden-unicode",
    "secret",
    "several-globs-in-one",
    "heavy-always-on",
    "large-bootstrap",
    "skill-format",
    "missing-file",
]

# A condition made of these alone tells a model nothing about the task.
_EMPTY_WORD = re.compile(
    r"a|an|the|this|it|is|are|you|to|of|for|in|on|as|if|when(ever)?|where|only|and|or|be|may|might"
    r"|load(ed)?|use(d|ful)?|need(s|ed)?|necessary|required?|relevant|appropriate|applicable"
    r"|applies|helpful|always|sometimes|any(time)?|demand|asked|more|details?|context|component"
    r"|section|information|task|user|todo|tbd|n"
)
_OCCASIONAL = re.compile(r"(?i)^\W*(when|if) (?!to\b)|\b(examples?|templates?|appendix)\W*$")
# The parts of a `bootstrap` result that can grow: what each is called, and how to shrink it.
_PARTS = {
    "agent": (
        "role",
        "Give the assigned Agent's long sections a load_when, or push it with --split.",
    ),
    "agent_catalog": (
        "catalog",
        "Shorten descriptions, unexpose unused Agents, or move Agents into teams' spaces.",
    ),
    "rules": ("Rules", "Give long Rules globs or a load_when, or move Rules into teams' spaces."),
}


class Finding(Model):
    rule: Rule
    severity: Literal["error", "warning"] = "warning"
    component: str | None = None
    place: str
    message: str
    remedy: str


def findings(agent: Agent) -> list[Finding]:
    """Lints an Agent. Errors come first."""
    found = [each for text in _texts(agent) for each in hazards_in(*text)]
    found += (each for component in agent.components for each in _condition(component))
    return [*found, *_weight(agent)]


def hazards_in(text: str, place: str, component: str | None = None) -> Iterator[Finding]:
    for line, kind in hazards.secrets(text)[:MOST_PER_TEXT]:
        yield Finding(
            rule="secret",
            severity="error",
            component=component,
            place=f"{place}, line {line}",
            message=f"This looks like {kind}.",
            remedy="Remove it and revoke it: every version is kept, and sent to models.",
        )
    for line, code_point in islice(hazards.hidden_characters(text), MOST_PER_TEXT):
        yield Finding(
            rule="hidden-unicode",
            severity="error",
            component=component,
            place=f"{place}, line {line}",
            message=f"{code_point} is read by a model, but not seen by a reviewer.",
            remedy="Delete the character, or retype the line.",
        )


def size_findings(sizes: Mapping[str, int]) -> list[Finding]:
    """Reports a `bootstrap` result that is too long, given what `sizes_of` says of it."""
    if sizes["total"] <= SHOWN_CHARACTERS:
        return []
    parts = [part for part in _PARTS if part in sizes]
    shares = ", ".join(f"{sizes[part]:,} of {_PARTS[part][0]}" for part in parts)
    message = (
        f"It is {sizes['total']:,} characters ({shares}). "
        f"Past {SHOWN_CHARACTERS:,}, some clients drop its middle, which can hold the role."
    )
    remedy = _PARTS[max(parts, key=sizes.__getitem__)][1]
    return [Finding(rule="large-bootstrap", place="bootstrap", message=message, remedy=remedy)]


def vagueness(
    condition: str, noun: str, place: str, component: str | None = None
) -> Iterator[Finding]:
    """Reports a `load_when` that tells a model nothing about the task."""
    if all(_EMPTY_WORD.fullmatch(word) for word in re.findall(r"\w+", condition.lower())):
        yield Finding(
            rule="vague-load-when",
            component=component,
            place=place,
            message=f"It does not say which work needs this {noun}.",
            remedy="Name the task, file or topic: 'Writing or reviewing a database migration'.",
        )


def _texts(agent: Agent) -> Iterator[tuple[str, str, str | None]]:
    yield agent.description, "description", None
    yield agent.identity, "identity", None
    yield to_json(agent.front_matter).decode(), "front_matter", None
    for component in agent.components:
        for field, text in component:
            yield text or "", f"{component.key}: {field}", component.key


def _condition(component: Component) -> Iterator[Finding]:
    where = {"component": component.key, "place": f"{component.key}: load_when"}
    if component.load_when is not None:
        yield from vagueness(component.load_when, "component", **where)
    elif _OCCASIONAL.search(component.name):
        tokens = estimate_tokens(component.instructions)
        if tokens >= WORTH_DEFERRING_TOKENS:
            yield Finding(
                rule="missing-load-when",
                message=f"It reads as occasional, yet costs every task about {tokens:,} tokens.",
                remedy="Give it a load_when, unless it holds a rule.",
                **where,
            )


def _weight(agent: Agent) -> Iterator[Finding]:
    tokens = agent_tokens(agent).at_start
    if tokens > HEAVY_TOKENS:
        texts = {c.key: c.instructions for c in agent.components if c.load_when is None}
        texts["the identity"] = agent.identity
        largest = sorted(texts, key=lambda key: -len(texts[key]))[:3]
        yield Finding(
            rule="heavy-always-on",
            place="always-on text",
            message=f"Every task starts with about {tokens:,} tokens; aim for {HEAVY_TOKENS:,}.",
            remedy=f"Give examples and reference a load_when. Largest: {', '.join(largest)}.",
        )
