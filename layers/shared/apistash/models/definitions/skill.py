"""A Skill's definition: a folder with a SKILL.md, and that file's front matter."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from apistash.models.base import invalid
from apistash.models.definitions.folder import Files, Folder, FolderFile
from apistash.models.errors import bad_field
from apistash.models.fields import FrontMatter, Name

MAIN_FILE = "SKILL.md"


def _with_main_file(files: list[FolderFile]) -> list[FolderFile]:
    if all(file.path != MAIN_FILE for file in files):
        raise invalid(f"must include {MAIN_FILE}")
    return files


class Skill(Folder):
    front_matter: FrontMatter = Field(
        description="SKILL.md's front matter as JSON, with a name in any case."
    )
    files: Annotated[Files, AfterValidator(_with_main_file)]
    folder: Name | None = Field(
        default=None, description="Its folder's name, for a client that starts a skill by that."
    )

    @model_validator(mode="before")
    @classmethod
    def _described(cls, given: Any) -> Any:
        """Its description is the one in its front matter, whatever else is given."""
        if not isinstance(given, dict) or not isinstance(given.get("front_matter"), dict):
            return given
        for field in ("name", "description"):
            if not isinstance(text := given["front_matter"].get(field), str) or not text.strip():
                raise invalid(f"{MAIN_FILE} must give one, as text", "front_matter", field)
        return given | {"description": given["front_matter"]["description"].strip()}

    @property
    def main_path(self) -> str:
        return MAIN_FILE

    def named(self, name: str) -> Self:
        if self.front_matter["name"] != name:
            raise bad_field(f"must be the name in the Skill's own {MAIN_FILE}", "name")
        return self
