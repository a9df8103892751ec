"""What the types that are folders share: a list of files, whose bytes are stored beside it."""

import hashlib
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from apistash.models.base import Input, invalid, over_limit
from apistash.models.definitions.base import Definition
from apistash.models.fields import ResourcePath, Sha256, entries

MAX_FILES = 512
MAX_FILE_BYTES = 3 * 1024 * 1024
MAX_FOLDER_BYTES = 16 * 1024 * 1024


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


FilePath = Annotated[ResourcePath, AfterValidator(_safe_to_write)]


class FolderFile(Input):
    path: FilePath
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


def _one_folder(files: list[FolderFile]) -> list[FolderFile]:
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
    if sum(file.size for file in files) > MAX_FOLDER_BYTES:
        raise over_limit("16 MiB in all")
    return sorted(files, key=lambda file: file.path)


Files = Annotated[list[FolderFile], entries(MAX_FILES), AfterValidator(_one_folder)]
Read = Callable[[FolderFile], bytes]


class Folder(Definition):
    if TYPE_CHECKING:  # each type declares it, since the order of fields is part of a digest
        files: Files

    @property
    def main_path(self) -> str:
        """The file that holds its name and its description."""
        raise NotImplementedError

    @property
    def main_file(self) -> FolderFile:
        return next(file for file in self.files if file.path == self.main_path)

    def file(self, path: str) -> FolderFile | None:
        return next((file for file in self.files if file.path == path), None)

    def file_sizes(self) -> dict[str, int]:
        return {file.sha256: file.size for file in self.files}

    def check_files(self, name: str, read: Read) -> None:
        """Refuses what is wrong inside its files. No version is saved before this has passed."""


def files_of(definition: Definition | None) -> list[FolderFile]:
    return definition.files if isinstance(definition, Folder) else []
