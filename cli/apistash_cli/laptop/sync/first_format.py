"""Opens what was stored in the first format, in which each client of each project had a copy."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from apistash import Json
from apistash_cli.laptop.sync import download
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.ledger import DIGEST_LENGTH
from apistash_cli.laptop.sync.manifest import Item, Manifest, Role
from apistash_cli.system.homes import synced_home
from apistash_cli.system.state import read_json, short_id


def placed_in(folder: Path) -> dict[str, dict[str, list[str]]]:
    """The digests that the units of such a folder were given, here or before it was moved."""
    units: dict[str, dict[str, list[str]]] = {}
    for record in _records():
        placed = record.get("placed", {}) if Path(record["folder"]).name == folder.name else {}
        for unit, files in placed.items():
            for path, digests in files.items():
                known = units.setdefault(unit, {}).setdefault(path.removeprefix(unit), [])
                known += [each[:DIGEST_LENGTH] for each in digests]
    return units


def folders_of(login: str) -> list[Path]:
    return [Path(record["folder"]) for record in _records() if record.get("identity") == login]


def adopt(copy: Copy, folder: Path) -> Manifest | None:
    """Makes a login's copy from the one for this folder, so that it still works offline."""
    home = Path(synced_home(), short_id(folder))
    record, checked = read_json(home / "record.json"), read_json(home / "checked.json")
    if record.get("identity") != copy.login or "items" not in record or not checked:
        return None
    items = [Item(i["type"], i["name"], i["version"], i["stamp"]) for i in record["items"]]
    for item in items:
        if delivered := read_json(home / "downloads" / item.stamp):
            download.keep_definition(copy, item, delivered)
        for file in delivered.get("definition", {}).get("files", ()):
            with suppress(OSError):
                content = (home / "downloads" / file["sha256"]).read_bytes()
                copy.keep(copy.name_of(item, file["sha256"]), content)
    whose, role = (record["account"], record["connection"]), Role(**record["role"])
    manifest = Manifest("", *whose, role._replace(passed_over=""), None, items, 0)
    copy.save(manifest := download.with_facts(copy, manifest, items))
    copy.confirm(checked["offline_hours"], checked["at"])
    return manifest


def discard(folder: Path) -> None:
    shutil.rmtree(Path(synced_home(), short_id(folder)), ignore_errors=True)


def _records() -> Iterator[Json]:
    records = map(read_json, Path(synced_home()).glob("*/record.json"))
    return (record for record in records if "folder" in record)
