"""What is evaluated: two versions of one item, from the server or from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import files_of
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.kinds import KINDS, ContentType
from apistash.models.plugin.manifest import CLAUDE_MANIFEST, PORTABLE_MANIFEST
from apistash.operations import ops
from apistash_cli.clients.formats import File
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.plugin_folders import root_of
from apistash_cli.files.read.reader import read, read_as
from apistash_cli.files.read.source import UNREADABLE, reason_for
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Api
from apistash_cli.system.failure import Failure

TYPES = [kind.type for kind in KINDS.values() if kind.synced]
# Where a Skill keeps its own cases. No run is given it, since it holds the answers.
CASES_FOLDER = "evals"


class Version(NamedTuple):
    # For people, such as "version 3".
    label: str
    type: ContentType
    name: str
    definition: Definition
    # Those of a folder, by path, each with its content.
    files: Mapping[str, File]

    def given_files(self) -> dict[str, File]:
        """The files that a run gets: all but its own cases, and those of each skill inside it."""
        skills = (p.removesuffix(MAIN_FILE) for p in self.files if p.endswith(f"/{MAIN_FILE}"))
        cases = tuple(f"{folder}{CASES_FOLDER}/" for folder in ("", *skills))
        return {path: file for path, file in self.files.items() if not path.startswith(cases)}


class Subject(NamedTuple):
    """The two sides of an evaluation. A side is None if it runs without the item."""

    before: Version | None
    after: Version | None
    # The revision that the result is attached to, if any.
    proposal: str = ""

    @property
    def versions(self) -> list[Version]:
        """The sides that have the item, the newer first."""
        return [each for each in (self.after, self.before) if each]

    @property
    def title(self) -> str:
        return f"the {KINDS[self.versions[0].type].noun} {self.versions[0].name}"


def label_of(version: Version | None) -> str:
    return version.label if version else "none"


def of_proposal(api: Api, account: str, id: str) -> Subject:
    detail = api.admin(ops.proposals.get(account=account, proposal=id))
    proposal = detail["proposal"]
    if proposal["id"] != id:
        raise Failure(f"{id} has been revised. Evaluate {proposal['id']}.")
    if proposal["state"] not in ("open", "approved"):
        raise Failure(f"{id} has been {proposal['state']}. Only an open proposal is evaluated.")
    if proposal["outdated"]:
        raise _outdated(id)
    require_evaluable(proposal["type"])
    where = {key: proposal[key] for key in ("type", "space", "name")}
    before = _base_of(api, account, where, proposal) if proposal["base"] else None
    if proposal["deletes"]:
        return Subject(before, None, id)
    return Subject(before, _version(api, account, where | {"proposal": id}, detail), id)


def stored(api: Api, account: str, where: Json) -> Version:
    """The live version of the item that has this `type`, `name` and perhaps `space`."""
    found = api.admin(ops.content.get(account=account, **where))
    where = {key: found["item"][key] for key in ("type", "space", "name")}
    return _version(api, account, where, found)


def is_item_folder(path: Path) -> bool:
    return (path / MAIN_FILE).is_file() or _is_plugin(path)


def of_file(path: Path, type: ContentType | None) -> Version:
    """Reads a file as `push` does, or as the given type."""
    type = type or ("plugins" if _is_plugin(path) else None)
    at = Location(path / MAIN_FILE if path.is_dir() and type != "plugins" else path)
    try:
        source = read_as(type, at) if type else read(at)
    except UNREADABLE as error:
        raise Failure(f"{at.file}: {reason_for(error, at.file)}") from None
    require_evaluable(source.type)
    files = {
        each.path: File(each.sha256, source.content_of(each), each.executable)
        for each in files_of(source.definition)
    }
    return Version(path.resolve().name, source.type, source.name, source.definition, files)


def require_evaluable(type: ContentType) -> None:
    if type not in TYPES:
        raise Failure(f"A {KINDS[type].noun} cannot be evaluated, since it holds no instructions.")


def _is_plugin(path: Path) -> bool:
    manifests = (path / each for each in (CLAUDE_MANIFEST, PORTABLE_MANIFEST))
    return any(each.is_file() and root_of(each) for each in manifests)


def _outdated(id: str) -> Failure:
    return Failure(
        f"Another version went live after {id} was written, so the two differ in more than its "
        f"change. Run `apistash proposals update {id}`, and evaluate the new revision."
    )


def _base_of(api: Api, account: str, where: Json, proposal: Json) -> Version:
    """Fetches the live version by `proposals/start`, which works for a library's item too."""

    def ask(paths: list[str]) -> Json:
        found = api.admin(ops.proposals.start(account=account, live=True, paths=paths, **where))
        if found["version"] != proposal["base"]:
            raise _outdated(proposal["id"])
        return found

    definition = model_of(where["type"]).parse(ask([])["definition"])
    contents = folder_files.fetch_by(ask, where["name"], files_of(definition))
    return _with_files(where, proposal["base"], definition, contents)


def _version(api: Api, account: str, where: Json, found: Json) -> Version:
    definition, number = model_of(where["type"]).parse(found["definition"]), found.get("version")
    contents = folder_files.fetch(api, where | {"account": account}, number, files_of(definition))
    return _with_files(where, number, definition, contents)


def _with_files(
    where: Json, number: int | None, definition: Definition, contents: Mapping[str, bytes]
) -> Version:
    files = {f.path: File(f.sha256, contents[f.path], f.executable) for f in files_of(definition)}
    label = f"version {number}" if number else "the proposal"
    return Version(label, where["type"], where["name"], definition, files)
