"""Searches a login's synced copy, for when the server cannot be reached."""

from pathlib import Path

from apistash import Json
from apistash.analysis.ranking import Document, indexed_words, ranked
from apistash.analysis.runnable import SKILL_FILE, body_of
from apistash_cli.laptop.connect import checks
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync.copy import Copy, Damaged
from apistash_cli.laptop.sync.ledger import Ledger
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.laptop.sync.place import Place


def in_copy(copy: Copy, account: str | None, query: str, type: str | None) -> list[Json] | None:
    """Returns the matching items, or None if this account has no copy that may be used.

    An item that is not downloaded is found only by its name.
    """
    age, allowed = copy.age()
    if (
        (manifest := copy.manifest()) is None
        or age >= allowed
        or account not in (None, manifest.account)
    ):
        return None
    try:
        read = [_read(copy, item) for item in manifest.items]
    except Damaged:
        return None
    order = ranked(query, [document for _, document in read]) if query else range(len(read))
    return [read[at][0] for at in order if type in (None, read[at][0]["type"])]


def _read(copy: Copy, item: Item) -> tuple[Json, Document]:
    delivered = copy.delivered(item) if item.is_ready else {}
    definition = delivered.get("definition", {"description": ""})
    text = delivered.get("instructions", "")
    for file in (each for each in definition.get("files", ()) if each["path"] == SKILL_FILE):
        text = body_of(copy.file(item, file["sha256"]).decode(errors="replace"))
    entry = {"type": item.type, "name": item.name, "description": definition["description"]}
    return entry, Document.of(item.name, entry["description"], indexed_words(definition, text))


def files_in(project: Project) -> dict[str, Path]:
    """Where each synced item can be read, by its ID. The first client that has it decides."""
    found = {}
    for client in reversed(checks.clients_in(project)):
        folder = Place.of(project, client, 0).folder
        for id, placed in Ledger.read(folder).items.items():
            if path := placed.unlisted or placed.path or next(iter(placed.units), ""):
                found[id] = folder / path
    return found
