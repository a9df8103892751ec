"""Stores files one by one, so that a bad one stops no other and a cut run can be finished."""

from dataclasses import dataclass

from apistash_cli.commands.content.save_options import Saving
from apistash_cli.commands.options import Account
from apistash_cli.files.read.find import Found
from apistash_cli.files.read.identify import Placed
from apistash_cli.remote import skill_files
from apistash_cli.remote.api import Json, Refused, Unconfirmed
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

# What is wrong with the whole run, and not with one file.
_STOPS_ALL = ("unauthenticated", "permission_denied", "restore_unfinished")


@dataclass(frozen=True)
class Stored:
    file: Placed
    # The version that is, or would be, active.
    version: int
    files_sent: int = 0
    # Set if it was only proposed.
    proposal: str | None = None


def store_all(
    at: Account,
    files: list[Placed],
    found: Found,
    done: list[Stored],
    note: str,
    dry_run: bool,
    saving: Saving,
) -> None:
    """Adds each file to `done`, or to the failures of `found`."""
    for file in output.progress(files, "Checking" if dry_run else "Storing"):
        try:
            done.append(_store(at, file, note, dry_run, saving))
        except Refused as refused:
            if refused.code in _STOPS_ALL:
                raise
            found.fail(file.source.path, refused)
        except Unconfirmed as doubt:
            raise Failure(
                f"{doubt} What was stored stays. Run the same command to finish."
            ) from None
        except skill_files.Unreadable as error:
            found.fail(file.source.path, error)


def _store(at: Account, file: Placed, note: str, dry_run: bool, saving: Saving) -> Stored:
    source, old = file.source, file.old
    if old and file.change == "unchanged":
        return Stored(file, old["version"])
    where = {"space": file.space, "name": file.name}
    if old and source.type == "agents" and not (source.native or source.unsplit):
        stored = at.admin("content/get", type="agents", **where)
        if _conditional(stored["definition"]) > _conditional(source.definition.as_json()):
            output.warn(f"'{file.name}' loses conditional components. Was it made with --split?")
    if dry_run:
        return Stored(file, old["latest_version"] + 1 if old else 1)
    skill = {"account": at.slug, **where}
    sent = skill_files.stage(at.api, skill, source.blobs) if source.blobs else 0
    request = skill | {
        "type": source.type,
        "definition": source.definition.as_json(),
        "expected_version": old["version"] if old else 0,
        "exposed": None if old else source.exposed,
        "source": None if source.native else file.origin,
        "note": note,
    }
    written = saving.put(at.api, request)
    return Stored(file, written["item"]["version"], sent, written.get("proposal"))


def _conditional(agent: Json) -> int:
    return sum("load_when" in each for each in agent["components"])
