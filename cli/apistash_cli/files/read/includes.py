"""A rule's `@path` imports. No client can follow one from the server, so the text is brought in."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from apistash.models.fields import MAX_TEXT_BYTES
from apistash_cli.files.read.source import UNREADABLE, reason_for
from apistash_cli.files.walk import why_left_out
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.system.git import ignored_in
from apistash_cli.text.front_matter import block_of
from apistash_cli.text.sections import code_lines, trimmed

MAX_DEPTH = 5  # as in Claude Code
MAX_MENTIONS = 1000

_DOCUMENTS = (".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst")
_LIKE_A_PATH = re.compile(r"(?i)^(\.\.?|~)/|\.(md|markdown|mdc|mdx|txt|rst)$")
_SPAN_OR_MENTION = re.compile(r"`[^`]*`|(?<!\S)@((?:\\ |[^\s`]){1,200})")


def with_imports(body: str, file: Path, project: Path) -> tuple[str, list[str], list[Path]]:
    """The body with its imports, a warning for each that was left, and the files that were read.

    Only documents inside the project are read: a stranger's rule could name a private file.
    """
    importer = _Importer(project.resolve(), {file.resolve()})
    text = importer.expanded(body, file, 0)
    return text, list(dict.fromkeys(importer.warnings)), sorted(importer.seen - {file.resolve()})


@dataclass
class _Importer:
    project: Path
    seen: set[Path]
    warnings: list[str] = field(default_factory=list)
    mentions: int = 0
    characters: int = 0

    def expanded(self, text: str, file: Path, depth: int) -> str:
        if not re.search(r"(?<!\S)@\S", text):
            return text
        lines, code, after = text.split("\n"), code_lines(text), []
        for number, line in enumerate(lines):
            for found in _SPAN_OR_MENTION.finditer(line) if number not in code else ():
                path = (found[1] or "").replace("\\ ", " ").rstrip(".,;:!?)")
                if not path or (imported := self._read(path, file, depth)) is None:
                    continue
                if line.strip() == found[0]:
                    lines[number] = imported
                else:
                    lines[number] = lines[number].replace(f"@{path}", path, 1)
                    after.append(f"The text of {path}:\n\n{imported}")
        return "\n\n".join([trimmed("\n".join(lines)), *after])

    def _read(self, path: str, file: Path, depth: int) -> str | None:
        self.mentions += 1
        if self.mentions > MAX_MENTIONS:
            self.warnings.append(f"only its first {MAX_MENTIONS:,} @ mentions were followed")
            return None
        # Claude Code counts from the file, and Cursor from the project.
        places = (Path(os.path.realpath(each / path)) for each in (file.parent, self.project))
        target = next(filter(os.path.isfile, places), None)
        if target in self.seen:
            return None
        if target is None and not _LIKE_A_PATH.search(path):
            return None  # a decorator, a package or a person
        try:
            target = self._checked(target, depth)
            text = block_of(read_text(target, MAX_TEXT_BYTES))[1]
        except UNREADABLE as error:
            why = reason_for(error, target or file)
            self.warnings.append(f"@{path} stays as typed, without that file's text: {why}")
            return None
        self.seen.add(target)
        self.characters += len(text)
        if self.characters > MAX_TEXT_BYTES:
            raise Failure("its @ imports are over the limit of 384 KiB in all")
        return trimmed(self.expanded(text, target, depth + 1))

    @cached_property
    def _ignored(self) -> set[Path]:
        return ignored_in(self.project)

    def _checked(self, target: Path | None, depth: int) -> Path:
        if target is None:
            raise Failure("there is no such file in the project")
        if not target.is_relative_to(self.project):
            raise Failure("it is outside the project")
        if target.suffix.lower() not in _DOCUMENTS:
            raise Failure("it is no document")
        if reason := why_left_out(target, self.project, self._ignored):
            raise Failure(reason)
        if depth >= MAX_DEPTH:
            raise Failure(f"imports are followed only {MAX_DEPTH} deep")
        return target
