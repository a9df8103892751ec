"""Writes exported items into a folder, and loses no bytes that the server does not hold."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.plugin.manifest import MANIFESTS
from apistash_cli.clients.formats import Written
from apistash_cli.files.drafts import Content, put
from apistash_cli.files.export.forms import FORMATS, form_of
from apistash_cli.files.read import native
from apistash_cli.files.read.location import is_clutter
from apistash_cli.files.read.source import MAX_FILE_BYTES, UNREADABLE
from apistash_cli.files.walk import walk
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.text.front_matter import block_of


class Version(NamedTuple):
    content: Definition
    # Gives one of a folder's files by its digest.
    read: Callable[[str], bytes]


def at_risk(folder: Path, form: Written, item: Json, versions: Iterable[Version]) -> list[Path]:
    """The files that the form would replace, and that no export of any of these versions wrote.

    Asking the server leaves no record in the folder, and works in any copy of it.
    """
    there = {
        path: digest
        for name, file in form.files.items()
        if (digest := _digest(path := folder / name)) not in (None, file.sha256)
    }
    said = {path: _native_definition(path) for path in there}
    for version in versions if there else ():
        known = {
            file.sha256
            for format in FORMATS
            for exposed in (True, False)
            for file in form_of(
                item | {"exposed": exposed}, version.content, format, version.read
            ).files.values()
        }
        there = {p: d for p, d in there.items() if d not in known and said[p] != version.content}
        if not there:
            break
    return list(there)


def write_form(folder: Path, form: Written, read: Callable[[str], bytes]) -> list[str]:
    """Writes an item's files, and returns warnings. It removes no file, and follows no link."""
    folders = filter(Path.is_dir, (folder / unit for unit in form.units))
    there = [walk(each, is_clutter, sources_only=False) for each in folders]
    if link := next((link for walked in there for link in walked.links), None):
        raise Failure(f"{link} is a link, which could lead out of its folder. Remove it.")
    # Last, so that a first export that is cut off leaves nothing that a client would load.
    for name in sorted(form.files, key=lambda name: name.endswith((f"/{MAIN_FILE}", *MANIFESTS))):
        file = form.files[name]
        content = read(file.sha256) if file.content is None else file.content
        put(folder / name, Content(content, file.executable))
    names = (path.relative_to(folder).as_posix() for walked in there for path in walked.files)
    others = [name for name in names if name not in form.files]
    return [f"its folder also holds what is no part of it: {', '.join(others)}"] if others else []


def _digest(path: Path) -> str | None:
    """The file's SHA-256. None if it is missing or empty, and so has nothing to lose."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _native_definition(path: Path) -> Definition | None:
    """What a native file says, if that is all it holds: its quotes and line ends may differ."""
    with suppress(*UNREADABLE):
        text = read_text(path, MAX_FILE_BYTES)
        blocks = [block_of(text)[0], *re.findall(r"(?ms)^```yaml component.*?^```", text)]
        if native.is_native(text) and not re.search(r"(?<!\S)#", "\n".join(blocks)):
            return native.read(path, text).definition
    return None
