"""A Prompt's definition: a template and the arguments that it declares."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from apistash.models.base import Input
from apistash.models.definitions.base import Definition
from apistash.models.errors import Refusal, bad_field
from apistash.models.fields import FrontMatter, Matching, Text, characters, distinct_by, entries

ARGUMENT = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}"
MAX_RENDERED_CHARACTERS = 4_000_000


class PromptArgument(Input):
    name: Annotated[str, Matching(ARGUMENT, "1 to 64 letters, digits, '_', '.' and '-'")]
    description: Annotated[str, characters(2048)] = ""
    required: bool = False


PromptArguments = Annotated[list[PromptArgument], entries(64), distinct_by("name")]


class Prompt(Definition):
    body_fields = frozenset({"template", "front_matter"})

    template: Text = Field(description="{{name}} stands for a declared argument.")
    arguments: PromptArguments = []
    front_matter: FrontMatter = Field(
        default={},
        exclude_if=lambda settings: not settings,  # an empty one is no part of the digest
        description="A command file's other settings. Kept for export and sync.",
    )

    def render(self, given: Mapping[str, Any]) -> str:
        """Replaces each declared {{name}} in one pass. Every other brace stays."""
        values = {argument.name: given.get(argument.name, "") for argument in self.arguments}
        for argument in self.arguments:
            if argument.required and argument.name not in given:
                raise bad_field("is required", "arguments", argument.name)
        if given.keys() - values.keys():
            declared = ", ".join(values) or "none"
            raise bad_field(f"one is not declared; these are: {declared}", "arguments")
        for name, value in values.items():
            if not isinstance(value, str):
                raise bad_field("must be a string", "arguments", name)
        parts = re.split(r"(\{\{" + ARGUMENT + r"\}\})", self.template)
        parts[1::2] = [values.get(marker[2:-2], marker) for marker in parts[1::2]]
        if sum(map(len, parts)) > MAX_RENDERED_CHARACTERS:
            limit = f"{MAX_RENDERED_CHARACTERS:,} characters"
            raise Refusal(
                "limit_exceeded", f"The Prompt would pass {limit}. Shorten the arguments."
            )
        return "".join(parts)
