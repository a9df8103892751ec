"""Backup files: JSON Lines, between a header and a checksum. See docs/storage.md."""

import codecs
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path

from pydantic_core import to_json

from apistash import Json
from apistash.models.formats import FORMAT
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.system.disk import replacing
from apistash_cli.system.failure import Failure

MAGIC = "apistash-backup"
TRIES = 3
STEP_BYTES = 1_000_000
STEP_ENTRIES = 200

Tick = Callable[[int], None]


class _Moved(Exception):
    """While items were being read, a name passed from one to another, or a folder was deleted."""


def holds_a_backup(path: Path) -> bool:
    """False if there is nothing to lose there. Raises for any other file, which must be kept."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        if MAGIC.encode() not in file.readline(200):
            raise Failure(f"{path} exists and is not a backup, so it was kept. Name another file.")
    return True


def write_backup(api: Api, path: Path, tick: Tick) -> Counter[str]:
    for _ in range(TRIES):
        with suppress(_Moved), replacing(path, private=True) as file:
            counts, checksum = Counter[str](), hashlib.sha256()
            header: Json = {"format": MAGIC, "version": FORMAT, "made_at": datetime.now(UTC)}
            for entry in chain([header], _entries(api)):
                checksum.update(line := to_json(entry))
                file.write(line + b"\n")
                counts[entry.get("kind", "")] += 1
                tick(counts.total())
            file.write(to_json({"sha256": checksum.hexdigest()}) + b"\n")
            del counts[""]
            return counts
    raise Failure(
        "Items kept being renamed or deleted while they were read. Try again at a quieter time."
    )


def _entries(api: Api) -> Iterator[Json]:
    """All that a backup holds. An entry follows those that it needs, and keys follow content."""

    def read(section: str, account_id: str | None = None) -> Iterator[Json]:
        return api.pages(ops.backup.read(format=FORMAT, section=section, account_id=account_id))

    yield from read(section="audit")
    for account in read(section="accounts"):
        id = account["record"]["tenant"]["id"]
        section = partial(read, account_id=id)
        yield account
        spaces = {id}
        for owner in chain(section(section="teams"), section(section="members")):
            spaces.add(owner["record"]["space"]["id"])
            yield owner
        # In this order, an item that is undeleted meanwhile is in both lists, and never in neither.
        deleted, live = list(section(section="deleted")), list(section(section="items"))
        yield from _with_versions(api, _once_each(deleted, live, spaces))
        yield from section(section="connections")
        yield from section(section="webhooks")
        yield from section(section="audit")


def _once_each(deleted: list[Json], live: list[Json], spaces: set[str]) -> list[Json]:
    """The items of these spaces, and the deleted ones, which outlast a team but not a member."""
    live = [each for each in live if _head(each)["space"]["id"] in spaces]
    names = {(head["space"]["id"], head["type"], head["name"]) for head in map(_head, live)}
    if len(names) < len(live):
        raise _Moved
    kept = (
        each
        for each in reversed(deleted)
        if (space := _head(each)["space"])["id"] in spaces or space["kind"] == "team"
    )
    return list({_head(each)["id"]: each for each in chain(kept, live)}.values())


def _head(entry: Json) -> Json:
    head: Json = entry["record"]["head"] if entry["kind"] == "deleted" else entry["record"]
    return head


def _with_versions(api: Api, items: list[Json]) -> Iterator[Json]:
    wanted = [(item, n) for item in items for n in range(1, _head(item)["latest"] + 1)]
    done = 0
    held: list[Json | None] = []
    while done < len(wanted):
        asked = [
            {"item_id": _head(item)["id"], "number": n} for item, n in wanted[done : done + 100]
        ]
        for version in api.admin(ops.backup.versions(wanted=asked))["items"]:
            item, number = wanted[done]
            done += 1
            held.append(version)
            if number == _head(item)["latest"]:
                # One that lacks a version was deleted while it was being read.
                if all(held):
                    yield from _files(api, _head(item), versions := list(filter(None, held)))
                    yield from (*versions, item)
                held = []


def _files(api: Api, head: Json, versions: list[Json]) -> Iterator[Json]:
    """Each file that some version of a folder holds, once."""
    outlines = (version["outline"] for version in versions if KINDS[head["type"]].has_files)
    wanted = list(dict.fromkeys(file["sha256"] for each in outlines for file in each["files"]))
    while wanted:
        files = api.admin(ops.backup.files(item_id=head["id"], wanted=wanted[:100]))["items"]
        if not all(files):
            raise _Moved
        yield from files
        del wanted[: len(files)]


def check_backup(path: Path) -> tuple[str, int]:
    """Reads the whole file before anything is written. Returns its checksum and its entry count."""
    checksum, count, last = hashlib.sha256(), 0, b""
    for count, line in enumerate(_lines(path)):
        if count == 0:
            _check_header(path, line)
        checksum.update(last)
        last = line
    if last != to_json({"sha256": checksum.hexdigest()}):
        raise Failure(
            f"{path} is cut short or changed: its checksum is wrong. Nothing was restored."
        )
    return checksum.hexdigest(), count - 1


def restore_backup(api: Api, path: Path, backup_id: str, tick: Tick) -> Counter[str]:
    format = json.loads(next(_lines(path)))["version"]
    api.admin(ops.restore.begin(backup_id=backup_id, format=format))
    counts = Counter[str]()
    for account, entries in _steps(path):
        counts.update(entry["kind"] for entry in entries)
        while entries:
            answer = api.admin(
                ops.restore.write(backup_id=backup_id, account=account, entries=entries)
            )
            entries = entries[answer["written"] :]
        tick(counts.total())
    api.admin(ops.restore.finish(backup_id=backup_id))
    return counts


def _steps(path: Path) -> Iterator[tuple[str | None, list[Json]]]:
    """Requests of a bounded size, each with the entries of one account, or of none."""
    account, size = None, 0
    step: list[Json] = []
    for line in _lines(path):
        if "kind" not in (entry := json.loads(line)):
            continue
        if step and (
            entry["kind"] == "account" or size + len(line) > STEP_BYTES or len(step) == STEP_ENTRIES
        ):
            yield account, step
            step, size = [], 0
        if entry["kind"] == "account":
            yield None, [entry]
            account = entry["record"]["tenant"]["slug"]
        else:
            step.append(entry)
            size += len(line)
    if step:
        yield account, step


def _lines(path: Path) -> Iterator[bytes]:
    """The file's lines, without what an editor or git may add: a BOM, CRs and blank lines."""
    with path.open("rb") as file:
        yield from filter(None, (line.removeprefix(codecs.BOM_UTF8).strip() for line in file))


def _check_header(path: Path, line: bytes) -> None:
    try:
        header = json.loads(line.decode())
        known, later = header["format"] == MAGIC, header["version"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        known = later = False
    if not known:
        raise Failure(f"{path} is not an apistash backup, or is no longer in UTF-8.")
    if later:
        raise Failure(f"{path} was made by a later release of apistash. Upgrade to restore it.")
