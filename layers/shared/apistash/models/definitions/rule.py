"""A Rule's definition: instructions that apply beside any role, always or on a condition."""

from typing import Annotated

from pydantic import Field
from pydantic_core import to_json

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.fields import NOT_BLANK, FrontMatter, Matching, Text, characters, entries
from apistash.models.rules_given import listed

# About what a Rule's name and version add to its text in `bootstrap`.
_LABEL_BYTES = 80
MAX_ROLE_PATTERNS = 64

Glob = Annotated[
    str,
    Matching(r"(?!!?\s*$)[^\x00-\x1f\x7f]{1,512}", "a pattern such as src/**/*.ts, on one line"),
    characters(512),
]
Globs = Annotated[
    list[Glob],
    entries(256),
    Field(
        description="It applies when a matching file is in play. One that starts with ! excludes."
    ),
]
LoadWhen = Annotated[str, characters(2048), NOT_BLANK]
RolePatterns = Annotated[
    list[
        Annotated[
            str,
            Matching(r"[a-z0-9._/*-]{1,200}", "an Agent's name, in which * stands for anything"),
        ]
    ],
    entries(MAX_ROLE_PATTERNS),
    Field(description="It applies only beside these roles, such as *reviewer or web/*."),
]


class Rule(Definition):
    instructions: Annotated[Text, NOT_BLANK]
    globs: Globs = []
    load_when: LoadWhen | None = Field(
        default=None, description="It applies when this holds. With no globs either, always."
    )
    agents: RolePatterns = []
    front_matter: FrontMatter = Field(
        default={},
        exclude_if=lambda settings: not settings,
        description="A rule file's other settings. Kept for export and sync.",
    )

    @property
    def always_on(self) -> bool:
        return not self.globs and self.load_when is None

    def split(self) -> tuple[Json, Json]:
        outline = self.as_json()
        later = ("front_matter",) if self.always_on else ("instructions", "front_matter")
        return outline, {name: outline.pop(name) for name in later if name in outline}

    def weights(self) -> dict[str, int]:
        if self.always_on:
            return {"always_on_bytes": _LABEL_BYTES + len(to_json(self.instructions))}
        return {"rule_list_bytes": _LABEL_BYTES + len(to_json(listed("", self.split()[0])))}
