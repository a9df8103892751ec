"""Edits a Skill's files with no YAML parser. What an edit does not name keeps its bytes."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from apistash import Json
from apistash.models.definitions.folder import FolderFile
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.errors import bad_field
from apistash.models.front_matter import field_pattern, scalar

_FRONT_MATTER = re.compile(
    r"(\ufeff?\s*---[ \t]*(\r?\n))(.*?)(^---[ \t]*\r?$\n?)", re.DOTALL | re.MULTILINE
)


def split_main_file(main_file: bytes) -> tuple[str, str]:
    """A SKILL.md's front matter and what follows it. A byte that is not UTF-8 stays, escaped."""
    text = main_file.decode(errors="surrogateescape")
    end = found.end() if (found := _FRONT_MATTER.match(text)) else 0
    return text[:end], text[end:]


def instructions_in(main_file: bytes) -> str:
    """What follows the front matter of a SKILL.md, for reading."""
    return split_main_file(main_file)[1].encode(errors="surrogateescape").decode(errors="replace")


@dataclass(frozen=True)
class Draft:
    """A Skill, and the bytes of those of its files that may not be stored yet."""

    skill: Skill
    contents: list[bytes]

    @classmethod
    def new(cls, name: str, description: str, instructions: str) -> Self:
        text = f"---\nname: {scalar(name)}\ndescription: {scalar(description)}\n---\n"
        content = (text + instructions).encode()
        front_matter = {"name": name, "description": description}
        files = [FolderFile.of(MAIN_FILE, content)]
        return cls(Skill.parse({"front_matter": front_matter, "files": files}), [content])

    def with_main_file(self, old: bytes, instructions: str | None = None, **fields: str) -> Self:
        """Changes SKILL.md's text, or fields of its front matter. `old` is that file's bytes."""
        text = old.decode(errors="surrogateescape")
        if self.skill.folder and not re.match(r"\ufeff?\s*---", text):  # its client needs none
            text = "---\n---\n" + text.removeprefix("\ufeff")
        if (found := _FRONT_MATTER.match(text)) is None:
            raise bad_field("its front matter cannot be edited here; push the folder", MAIN_FILE)
        opening, newline, block, closing = found.groups()
        for name, value in fields.items():
            if value != self.skill.front_matter.get(name):
                block = _with_field(block, name, f"{name}: {scalar(value)}{newline}")
        if instructions and not closing.endswith("\n"):
            closing += newline
        body = text[found.end() :] if instructions is None else instructions
        content = (opening + block + closing + body).encode(errors="surrogateescape")
        file = FolderFile.of(MAIN_FILE, content, self.skill.main_file.executable)
        return self._with([(file, content)], (), fields)

    def with_files(
        self, put: Iterable[tuple[FolderFile, bytes]], remove: Collection[str] = ()
    ) -> Self:
        """Adds, replaces and removes files other than SKILL.md."""
        put = list(put)
        if MAIN_FILE in (*(file.path for file, _ in put), *remove):
            raise bad_field(f"{MAIN_FILE} is changed through description and instructions", "files")
        for path in remove:
            if self.skill.file(path) is None:
                raise bad_field(f"the Skill has no file '{path}'", "remove_files")
        return self._with(put, remove, {})

    def _with(
        self, put: list[tuple[FolderFile, bytes]], remove: Collection[str], fields: dict[str, str]
    ) -> Self:
        gone = {*remove, *(file.path for file, _ in put)}
        files = [*(file for file, _ in put), *(f for f in self.skill.files if f.path not in gone)]
        skill: Json = {"front_matter": self.skill.front_matter | fields, "files": files}
        if self.skill.folder and "name" not in fields:  # a new name replaces its folder's too
            skill["folder"] = self.skill.folder
        return type(self)(Skill.parse(skill), [*self.contents, *(content for _, content in put)])


def _with_field(block: str, name: str, line: str) -> str:
    """Replaces a top-level key's line, and the indented lines that continue it."""
    changed, count = field_pattern(name).subn(lambda _: line, block)
    if not re.search(rf"""(?m)(^|[{{,?]\s*)["']?{name}\b""", block):
        return line + block  # a client takes a missing name from the skill's folder
    if count != 1:
        raise bad_field(f"cannot be changed here, as {MAIN_FILE} is written; push the folder", name)
    return changed
