"""Compares two versions of an item, and finds what in one can run on a laptop."""

from apistash import Json
from apistash.analysis.folder_runs import run_changes, runs_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, FolderFile, files_of
from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.services.admin.session import AdminSession
from apistash.services.versions.diff import Diff, Difference, differences, text_in
from apistash.services.versions.format_1 import AuditLog, based_on
from apistash.services.versions.load import definition_of, file_reader, version_of
from apistash.services.versions.rollback import made_active_over

# Of a folder's changed files, this much is compared as text. The rest go by size and digest.
COMPARED_BYTES = 800_000
COMPARED_FILES = 100


def compare(session: AdminSession, head: Head, old: int | None, new: int) -> Diff:
    """Compares two versions. With no `old`, it takes the version that `new` replaced."""
    after = definition_of(session.store, head, new)
    old = old or replaced_by(session, head, new)
    before = definition_of(session.store, head, old) if old else None
    return Diff(old=old, new=new, differences=between(session, head, before, after))


def between(
    session: AdminSession, head: Head, before: Definition | None, after: Definition
) -> list[Difference]:
    sides = [before.as_json() if before else {}, after.as_json()]
    if isinstance(after, Folder):
        _add_texts(session, head, sides, [before, after])
    return differences(*sides)


def runnable_in(session: AdminSession, head: Head, definition: Definition) -> list[str]:
    if not KINDS[head.type].synced:
        return []
    # A Plugin's settings and Markdown are nearly all needed, so they are read together.
    files = files_of(definition) if KINDS[head.type].is_program else []
    ahead = [file for file in files if file.path.endswith((".json", ".md"))]
    return runs_of(definition, file_reader(session.store, head.id, ahead))


def changes_to_runnable(
    session: AdminSession, head: Head, old: int, after: Definition, now: list[str]
) -> list[str]:
    """Compares what `after` can run, listed in `now`, with what version `old` could."""
    if not old:
        return []
    before = definition_of(session.store, head, old)
    return run_changes(before, runnable_in(session, head, before), after, now)


def replaced_by(session: AdminSession, head: Head, number: int) -> int:
    """What was active when this version was saved or, for the active one, when it went live."""
    if number == head.active and (was := made_active_over(session, head)):
        return was
    version = version_of(session.store, head, number)
    return based_on(head, version, AuditLog(session.store, session.account_id))


def _add_texts(
    session: AdminSession, head: Head, sides: list[Json], folders: list[Definition | None]
) -> None:
    """Gives each changed file its `text`, on both sides or on neither."""
    old, new = ({file.path: file for file in files_of(each)} for each in folders)
    pairs: list[list[FolderFile]] = []
    room = COMPARED_BYTES
    for path in new | old:
        pair = [side[path] for side in (old, new) if path in side]
        changed = len(pair) == 1 or pair[0].sha256 != pair[1].sha256
        if changed and (size := sum(f.size for f in pair)) <= room and len(pairs) < COMPARED_FILES:
            pairs.append(pair)
            room -= size
    files = list({file.sha256: file for pair in pairs for file in pair}.values())
    contents = session.store.files.read(head.id, files)
    texts = {file.sha256: text_in(data) for file, data in zip(files, contents, strict=True)}
    compared = {pair[0].path for pair in pairs}
    for file in (file for side in sides for file in side.get("files", ())):
        if file["path"] in compared:
            file["text"] = texts[file["sha256"]]
