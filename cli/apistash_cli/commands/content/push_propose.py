"""`push --propose` where the person may only propose, or of a synced file that they edited."""

from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash.models.errors import Refusal
from apistash_cli.clients.marks import is_synced
from apistash_cli.commands.content.propose import proposed
from apistash_cli.commands.content.proposing import Proposing
from apistash_cli.commands.options import Account
from apistash_cli.commands.save_options import tell_of_proposals
from apistash_cli.files.desired import origin_of
from apistash_cli.files.propose import given
from apistash_cli.files.propose.edit import Edit
from apistash_cli.files.push.spaces import Spaces
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.files.walk import OURS
from apistash_cli.remote.api import Unconfirmed
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def is_needed(now: State, paths: list[Path], found: Found, space: str | None) -> bool:
    """Whether the person cannot save one of the files there, or one is a synced file."""
    if now.caller["role"] == "connection" or any(is_synced(path.resolve()) for path in paths):
        return True
    if now.caller["role"] != "member":
        return False
    now.read_items({source.type for source in found.sources})
    return any(_space_of(now, each, space) not in now.caller["manages"] for each in found.sources)


def _space_of(now: State, source: Source, space: str | None) -> str:
    if space or now.caller["role"] == "connection":
        return (space or source.space or "organization").lower()
    origin = origin_of(source.path)
    return Spaces(now).of(source, [each for each in now.items.values() if each["source"] == origin])


def propose_each(
    now: State, paths: list[Path], found: Found, space: str | None, *, dry_run: bool, as_json: bool
) -> None:
    """Proposes each file. One that fails is added to `found`, and does not stop the rest."""
    entries = []
    for path, proposing, edit in _edits(now, paths, found, space):
        try:
            entries.append({"path": str(path)} | _entry(proposing, edit, dry_run))
        except Unconfirmed:
            raise
        except (Failure, Refusal) as failure:
            found.fail(path, failure)
    for each in found.failed:
        output.note(f"failed: {each['path']}: {each['reason']}", "red")
    if as_json:
        output.print_json({"imported": entries, "skipped": found.skipped, "failed": found.failed})
        return
    for each in entries:
        told = f"proposal {each['proposal']}" if "proposal" in each else each["change"]
        output.say(f"? {each['space']}/{each['name']}  {told}  {each['path']}")
    for each in found.skipped:
        output.say(f"  skipped {each['path']}: {each['reason']}", "dim")
    tell_of_proposals([each["proposal"] for each in entries if "proposal" in each])
    if dry_run:
        output.say("Nothing was changed.", "bold")


def _edits(
    now: State, paths: list[Path], found: Found, space: str | None
) -> Iterator[tuple[Path, Proposing, Edit]]:
    at = Account(now.api, now.slug)
    for path in (path for path in paths if is_synced(path.resolve())):
        proposing = Proposing(at, path.resolve().parent)
        if edits := proposing.edits(path=path.resolve()):
            found.skipped[:] = [each for each in found.skipped if each["reason"] != OURS]
        yield from ((path, proposing, edit) for edit in edits)
    proposing, taken = Proposing(at, Path()), set()
    for source in found.sources:
        subject = proposing.at_name(source.type, source.name, _space_of(now, source, space))
        if subject in taken:
            found.fail(source.path, Failure(f"another file has the name '{source.name}' too"))
        else:
            taken.add(subject)
            yield (
                source.path,
                proposing,
                given.of_source(subject, source, proposing.start_of(subject)),
            )


def _entry(proposing: Proposing, edit: Edit, dry_run: bool) -> Json:
    type, space, name = edit.subject
    start = proposing.start_of(edit.subject)
    entry: Json = {"type": type, "space": space or "organization", "name": name}
    entry["version"] = start.answer["version"] if start else 0
    if start and not start.answer["proposal"] and start.with_edit(edit) == start.definition:
        return entry | {"change": "unchanged"}
    if not dry_run:
        entry["proposal"] = proposed(proposing, edit, "push")["proposal"]["id"]
    return entry | {"change": "proposed"}
