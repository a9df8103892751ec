"""An Agent's definition: an identity, and components that are always on or conditional."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from apistash import Json
from apistash.models.base import Input, over_limit
from apistash.models.definitions.base import Definition
from apistash.models.fields import (
    NOT_BLANK,
    FrontMatter,
    Name,
    Text,
    characters,
    distinct_by,
    entries,
)

MAX_AGENT_BYTES = 2 * 1024 * 1024
MAX_COMPONENTS = 256

Title = Annotated[str, characters(200)]
Sentence = Annotated[str, characters(2048)]


class Component(Input):
    key: Name = Field(description="Unique within the Agent.")
    category_key: Name = "general"
    category_name: Title = "General"
    name: Title = Field(
        default_factory=lambda given: given.get("key", ""), description="Defaults to the key."
    )
    description: Sentence = ""
    load_when: Annotated[Sentence, NOT_BLANK] | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="When an agent should load this component. Leave out for always-on.",
    )
    instructions: Text


Components = Annotated[list[Component], entries(MAX_COMPONENTS), distinct_by("key")]


class Agent(Definition):
    identity: Text
    components: Components = []
    front_matter: FrontMatter = Field(
        default={}, description="An imported file's other settings. Kept for export and sync."
    )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        texts = [self.description, self.identity]
        texts += (text for component in self.components for _, text in component if text)
        if sum(len(text.encode()) for text in texts) > MAX_AGENT_BYTES:
            raise over_limit("2 MiB for an Agent in all")
        return self

    def split(self) -> tuple[Json, Json]:
        outline = self.as_json()
        conditional = {
            component["key"]: component.pop("instructions")
            for component in outline["components"]
            if "load_when" in component
        }
        return outline, {"instructions": conditional, "front_matter": outline.pop("front_matter")}

    @classmethod
    def join(cls, outline: Json, body: Json) -> Self:
        components = [
            {"instructions": body["instructions"].get(component["key"])} | component
            for component in outline["components"]
        ]
        rest = {"components": components, "front_matter": body["front_matter"]}
        return cls.model_validate(outline | rest)
