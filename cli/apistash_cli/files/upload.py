"""The Resources that `resources upload` makes of a folder's files."""

import unicodedata
from pathlib import Path

from apistash.models.errors import Refusal
from apistash_cli.files.desired import Desired
from apistash_cli.files.match import Matcher
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.resources import resource_from
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.files.walk import walk, why_not_followed
from apistash_cli.system import output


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
            content = resource_from(file, name)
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
