"""The Resources that `resources upload` makes of a folder's files."""

import base64
import unicodedata
from contextlib import suppress
from pathlib import Path

from apistash.models.definitions.resource import Resource
from apistash.models.errors import Refusal
from apistash.models.fields import MAX_TEXT_BYTES
from apistash_cli.files.desired import Desired
from apistash_cli.files.match import Matcher
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.files.walk import walk, why_not_followed
from apistash_cli.system import output
from apistash_cli.system.disk import read_bytes, text_of
from apistash_cli.system.failure import Failure


def documents(now: State, path: Path, space: str, prefix: str, found: Found) -> list[Desired]:
    """Each file, matched with its Resource. The files that give none are added to `found`."""
    now.read_items(["resources"], space)
    walked, items = walk(path, lambda name: name[0] == "."), []
    for link in walked.links:
        found.skip(link, why_not_followed(link))
    for each, reason in walked.left_out.items():
        found.skip(each, reason)
    for file in output.progress(walked.files, "Reading"):
        relative = file.relative_to(path if path.is_dir() else path.parent).as_posix()
        # macOS spells accents in file names otherwise than everybody types them.
        name = f"{prefix.strip('/')}/{unicodedata.normalize('NFC', relative)}".removeprefix("/")
        try:
            Resource.check_name(name)
            content = Resource.parse(_fields_of(file)).named(name)
            items.append(Desired("resources", space, name, content, Source(file, name, content)))
        except (OSError, Refusal) as error:
            found.fail(file, error)
    matcher = Matcher.of(now, items)
    matcher.by_name()
    matcher.by_moves()
    for item in items:
        if item.old:  # a file has no place for a description
            item.definition = item.definition.but(description=item.old["description"])
    return items


def _fields_of(file: Path) -> dict[str, str]:
    try:
        content = read_bytes(file, MAX_TEXT_BYTES)
    except Failure:
        raise Refusal("limit_exceeded", "over the limit of 384 KiB") from None
    with suppress(Failure):
        if "\0" not in (text := text_of(content, file)):
            return {"content": text}
    if str(Resource(content="", encoding="base64").named(file.name).mime_type).startswith("text/"):
        raise Refusal("invalid_params", "not UTF-8 text; save the file with the encoding UTF-8")
    return {"content": base64.b64encode(content).decode(), "encoding": "base64"}
