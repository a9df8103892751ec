"""The arguments and results of the management tools for Rules and Skills."""

import base64
from typing import Annotated

from pydantic import Field

from apistash.models.base import Input, Result
from apistash.models.definitions.folder import MAX_FILES, FilePath, FolderFile
from apistash.models.definitions.resource import Encoding
from apistash.models.definitions.rule import Globs, LoadWhen, RolePatterns
from apistash.models.errors import bad_field
from apistash.models.fields import NOT_BLANK, Description, Text, distinct_by, entries
from apistash.models.space import CatalogEntry
from apistash.services.content.models.management import (
    Expecting,
    GetNamed,
    Named,
    Noted,
    OptionalText,
    Page,
    Written,
)


class CreateRule(Noted, Named):
    instructions: Text
    description: Description = ""
    globs: Globs = []
    load_when: LoadWhen | None = Field(
        default=None, description="It applies when this holds. With no globs either, always."
    )
    agents: RolePatterns = []


class UpdateRule(Expecting, Named):
    instructions: Text | None = None
    description: Description | None = None
    globs: Globs | None = None
    load_when: Description | None = Field(default=None, description="Empty removes the condition.")
    agents: RolePatterns | None = None


class NewFile(Input):
    path: FilePath = Field(description="Within the Skill's folder, such as references/forms.md.")
    content: str
    encoding: Encoding = "text"
    executable: bool = False

    def stored(self) -> tuple[FolderFile, bytes]:
        try:
            as_text = self.encoding == "text"
            data = (
                self.content.encode() if as_text else base64.b64decode(self.content, validate=True)
            )
        except ValueError:
            raise bad_field(
                f"the content of '{self.path}' is not valid {self.encoding}", "files"
            ) from None
        return FolderFile.of(self.path, data, self.executable), data


NewFiles = Annotated[list[NewFile], entries(32), distinct_by("path")]
SkillDescription = Annotated[
    Description, NOT_BLANK, Field(description="What it does, and when to use it.")
]


class CreateSkill(Noted, Named):
    description: SkillDescription
    instructions: Text = Field(description="The text of SKILL.md, without front matter.")
    files: NewFiles = Field(default=[], description="Its other files: up to 32, and 3 MiB.")


class UpdateSkill(Expecting, Named):
    description: SkillDescription | None = None
    instructions: Text | None = Field(default=None, description="SKILL.md without front matter.")
    files: NewFiles = Field(default=[], description="Files to add or replace. The others stay.")
    remove_files: Annotated[list[FilePath], entries(MAX_FILES)] = []


class GetSkill(GetNamed):
    path: FilePath | None = Field(default=None, description="Also return this file's content.")


class Reviewed(Written):
    waiting: OptionalText = Field(default=None, description="Only if nobody is served it yet: why.")


class RuleSource(Reviewed):
    description: str
    instructions: str
    globs: list[str]
    load_when: OptionalText = None
    agents: list[str]


class ListedFile(Result):
    path: str
    size: int
    executable: bool


class SkillSource(Reviewed):
    description: str
    instructions: str
    files: list[ListedFile]
    content: OptionalText = Field(default=None, description="That of `path`, if one was given.")
    encoding: OptionalText = Field(default=None, description="Of `content`: text or base64.")


class RulePage(Page):
    rules: list[CatalogEntry]


class SkillPage(Page):
    skills: list[CatalogEntry]
