"""A Skill's definition: the list of a folder's files. Their bytes are stored beside it."""

import hashlib
import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from apistash.models.base import Input, invalid, over_limit
from apistash.models.definitions.base import Definition
from apistash.models.errors import bad_field
from apistash.models.fields import FrontMatter, Name, ResourcePath, Sha256, entries

MAIN_FILE = "SKILL.md"
MAX_FILES = 512
MAX_FILE_BYTES = 3 * 1024 * 1024
MAX_SKILL_BYTES = 16 * 1024 * 1024


def _on_any_disk(part: str) -> str:
    """A file's name as the least careful disk sees it. Windows drops final dots and spaces."""
    return unicodedata.normalize("NFD", part).casefold().rstrip(". ")


def _safe_to_write(path: str) -> str:
    parts = path.split("/")
    if ":" in path or {"", ".git"} & set(map(_on_any_disk, parts)):
        raise invalid("must not hold ':', a part named .git, or a part of only dots and spaces")
    if any(len(part.encode()) > 255 for part in parts):
        raise over_limit("255 bytes for one name in a path")
    return path


SkillPath = Annotated[ResourcePath, AfterValidator(_safe_to_write)]


class SkillFile(Input):
    path: SkillPath
    sha256: Sha256
    size: int = Field(ge=0)
    executable: bool = False

    @classmethod
    def of(cls, path: str, content: bytes, executable: bool = False) -> Self:
        digest = hashlib.sha256(content).hexdigest()
        return cls.parse(
            {"path": path, "sha256": digest, "size": len(content), "executable": executable}
        )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.size > MAX_FILE_BYTES:
            raise over_limit(f"3 MiB for one file ({self.path})")
        return self


def _one_folder(files: list[SkillFile]) -> list[SkillFile]:
    """Checks that the files can all be written to any disk, and puts them in order."""
    taken: dict[str, tuple[str, bool]] = {}
    for index, file in enumerate(files):
        written = folded = ""
        for part in file.path.split("/"):
            written, folded = f"{written}/{part}", f"{folded}/{_on_any_disk(part)}"
            is_file = len(written) > len(file.path)
            if (other := taken.get(folded)) and (is_file or other != (written, False)):
                cause = f"'{file.path}' collides with '{other[0][1:]}' on a disk that ignores case"
                raise invalid(cause, index, "path")
            taken[folded] = written, is_file
    if all(file.path != MAIN_FILE for file in files):
        raise invalid(f"must include {MAIN_FILE}")
    if sum(file.size for file in files) > MAX_SKILL_BYTES:
        raise over_limit("16 MiB for a Skill in all")
    return sorted(files, key=lambda file: file.path)


class Skill(Definition):
    front_matter: FrontMatter = Field(
        description="SKILL.md's front matter as JSON, with a name in any case."
    )
    files: Annotated[list[SkillFile], entries(MAX_FILES), AfterValidator(_one_folder)]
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

    def file(self, path: str) -> SkillFile | None:
        return next((file for file in self.files if file.path == path), None)

    @property
    def main_file(self) -> SkillFile:
        return next(file for file in self.files if file.path == MAIN_FILE)

    def file_sizes(self) -> dict[str, int]:
        return {file.sha256: file.size for file in self.files}

    def named(self, name: str) -> Self:
        if self.front_matter["name"] != name:
            raise bad_field(f"must be the name in the Skill's own {MAIN_FILE}", "name")
        return self
