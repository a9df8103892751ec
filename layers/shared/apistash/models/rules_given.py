"""Rules as a model is given them: in `bootstrap`, and by `rule_context`."""

from typing import Any

from typing_extensions import TypedDict


class LoadedRule(TypedDict):
    name: str
    version: int
    instructions: str


class AvailableRule(TypedDict):
    name: str
    description: str
    globs: list[str]
    load_when: str


class Rules(TypedDict):
    always_on: list[LoadedRule]
    available: list[AvailableRule]
    guidance: str


def listed(name: str, outline: dict[str, Any]) -> AvailableRule:
    """A conditional Rule's entry in `bootstrap`, from its outline."""
    globs = outline["globs"]
    return {
        "name": name,
        "description": outline["description"],
        "globs": globs,
        "load_when": outline.get("load_when") or _in_words(globs),
    }


def _in_words(globs: list[str]) -> str:
    matches = " or ".join(glob for glob in globs if glob[0] != "!")
    excludes = " or ".join(glob[1:] for glob in globs if glob[0] == "!")
    clauses = (matches and f"matches {matches}", excludes and f"does not match {excludes}")
    return f"The task reads or changes a file that {' and '.join(filter(None, clauses))}"
