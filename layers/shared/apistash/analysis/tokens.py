"""Estimates of what text costs a model. Tokenizers differ, so every figure is an estimate."""

import re
from collections.abc import Mapping

from pydantic_core import to_json

from apistash.models.base import Model
from apistash.models.definitions.agent import Agent

# About what a byte-pair tokenizer keeps whole: a word or a part of a long one, three digits, a
# short run of punctuation or of indentation, or one character of another script.
_PIECE = re.compile(r"[A-Za-z][a-z]{0,9}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,3}|\s{2,16}|[^\x00-\x7f]")


class Tokens(Model):
    """Estimates: what every task that gets the item starts with, and what it can load."""

    at_start: int
    on_demand: int


def estimate_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]


def sizes_of(result: Mapping[str, object]) -> dict[str, int]:
    """The characters of JSON in each field of a tool's result, and in all of it as `total`."""
    return {
        name: len(to_json(part).decode()) for name, part in [*result.items(), ("total", result)]
    }


def agent_tokens(agent: Agent) -> Tokens:
    """Estimates the role as `bootstrap` sends it, and all that `agent_context` can add."""
    outline, body = agent.split()
    return Tokens(
        at_start=estimate_tokens(to_json(outline).decode()),
        on_demand=sum(estimate_tokens(to_json(t).decode()) for t in body["instructions"].values()),
    )
