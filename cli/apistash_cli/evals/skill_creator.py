"""The cases that Anthropic's skill-creator writes: evals.json, and its trigger queries.

People and models add fields of their own to these files, so an unknown one is passed over.
"""

import json
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.models.evaluation import MAX_CASES
from apistash.models.fields import entries
from apistash_cli.evals.cases import MAX_CHECKS, UNKNOWN, Check, CheckSpec, Files, Prompt

Statements = Annotated[list[str | dict[str, Any]], entries(MAX_CHECKS)]

_OF_THE_ANSWER = ("contains", "not_contains", "regex", "not_regex")
_LABELS = {"type", "id", "name", "text", "description"}


class Eval(Model):
    model_config = ConfigDict(strict=True)

    name: str | None = None
    prompt: Prompt
    expected_output: str | None = None
    files: Files | None = None
    expectations: Statements | None = None
    assertions: Statements | None = None

    def checks(self) -> list[Check]:
        stated = [*(self.expectations or ()), *(self.assertions or ())]
        if not stated and self.expected_output:
            stated = [f"The result fits this description: {self.expected_output}"]
        return list(map(_check, stated))


class Evals(Model):
    evals: Annotated[list[Eval], entries(MAX_CASES), Field(min_length=1)]


class Query(Model):
    model_config = ConfigDict(strict=True)

    query: Prompt
    should_trigger: bool

    def check(self, skill: str) -> Check:
        return Check("used" if self.should_trigger else "not_used", skill)


class Queries(Model):
    queries: Annotated[list[Query], entries(MAX_CASES), Field(min_length=1)]


def _check(stated: str | dict[str, Any]) -> Check:
    if isinstance(stated, str):
        return Check("judge" if stated.strip() else UNKNOWN, stated)
    kind, rest = stated.get("type"), {k: v for k, v in stated.items() if k not in _LABELS}
    is_plain = kind in _OF_THE_ANSWER and list(rest) in (["value"], ["pattern"])
    if is_plain or (kind == "file_exists" and list(rest) in (["value"], ["path"])):
        try:
            return CheckSpec.parse({kind: next(iter(rest.values()))}).as_checks()[0]
        except Refusal:
            pass
    # One that has a type and more fields is meant for some program, and its text is only a label.
    elif not (kind and rest):
        sentence = stated.get("text") or stated.get("description")
        if isinstance(sentence, str) and sentence.strip():
            return Check("judge", sentence)
    return Check(UNKNOWN, json.dumps(stated, ensure_ascii=False))
