"""The changes that a pull is about to make to files, and making them."""

import codecs
import io
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from apistash.analysis.line_diff import Differ
from apistash.services.versions.diff import text_in
from apistash_cli.system.disk import read_bytes, replacing, text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.yaml_tree import MAX_FILE_BYTES


class Content(NamedTuple):
    data: bytes
    executable: bool


@dataclass
class Drafts:
    """By path, what each file held and what it is to hold. None stands for no file."""

    old: dict[Path, Content | None] = field(default_factory=dict)
    new: dict[Path, Content | None] = field(default_factory=dict)

    def content(self, path: Path) -> Content | None:
        if path not in self.old:
            self.old[path] = _on_disk(path)
        return self.new.get(path, self.old[path])

    def set(self, path: Path, content: Content | None) -> None:
        self.content(path)
        self.new[path] = content

    def text(self, path: Path) -> str:
        """The file's text as the readers see it: with no BOM, and with LF for every line ending."""
        return text_of(self._existing(path).data, path)

    def set_text(self, path: Path, text: str) -> None:
        """Sets the file's text. It keeps its BOM, and the ending of each line that stays."""
        old = self._existing(path)
        mark = codecs.BOM_UTF8 if old.data.startswith(codecs.BOM_UTF8) else b""
        typed = io.StringIO(old.data.decode("utf-8-sig"), newline="").readlines()
        ending = re.search(r"\r\n?|\n|\Z", typed[0] if typed else "")
        usual = (ending and ending[0]) or "\n"
        lines, at = list[str](), 0
        for run in Differ().runs(*(io.StringIO(t).readlines() for t in (self.text(path), text))):
            fresh = (line.replace("\n", usual) for line in run.new)
            lines += typed[at : at + len(run.old)] if run.same else fresh
            at += len(run.old)
        self.set(path, old._replace(data=mark + "".join(lines).encode()))

    def changed(self) -> list[Path]:
        return sorted(path for path, content in self.new.items() if content != self.old[path])

    def diff(self, path: Path) -> Iterator[str]:
        """The lines of a unified diff. There are none for a binary file."""
        texts = [text_in(each.data) if each else "" for each in (self.old[path], self.new[path])]
        if None not in texts:
            yield from Differ().unified(*(str(text).splitlines() for text in texts))

    def write(self) -> None:
        """Makes the changes. Each file is replaced whole, so a cut-off pull can be run again."""
        for path in self.changed():
            if _on_disk(path) != self.old[path]:
                raise Failure(f"{path} changed meanwhile. Nothing was written; run this again.")
        for path in sorted(self.changed(), key=lambda path: self.new[path] is not None):
            put(path, self.new[path])

    def undo(self) -> None:
        Drafts(
            {path: self.new[path] for path in self.new}, {p: self.old[p] for p in self.new}
        ).write()

    def _existing(self, path: Path) -> Content:
        if (content := self.content(path)) is None:
            raise Failure(f"{path} is gone")
        return content


def _on_disk(path: Path) -> Content | None:
    if not path.is_file():
        return None
    return Content(read_bytes(path, MAX_FILE_BYTES), bool(path.stat().st_mode & stat.S_IXUSR))


def put(path: Path, content: Content | None) -> None:
    """Writes a file in one step. With no content, it deletes the file."""
    if content is None:
        path.unlink()
        with suppress(OSError):
            for folder in path.parents:  # as far as they are empty now
                folder.rmdir()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write(content.data)
        mode = Path(draft.name).stat().st_mode & 0o777
        if content.executable != bool(mode & stat.S_IXUSR):
            Path(draft.name).chmod(
                mode | (mode & 0o444) >> 2 if content.executable else mode & 0o666
            )
