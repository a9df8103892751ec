"""Finds the one change that `apistash propose` is to send: in a file, or in an editor."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, ContentType
from apistash_cli.clients.marks import is_synced
from apistash_cli.commands.content.proposing import Proposing, split_type
from apistash_cli.files.propose import given
from apistash_cli.files.propose.edit import Clashing, Edit, Subject
from apistash_cli.files.read.find import find
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.reader import read_as
from apistash_cli.files.read.source import Source
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import synced_home


def existing(proposing: Proposing, name: str, space: str | None) -> Subject:
    if (subject := proposing.named(name, space)) is None:
        raise Failure(f"You are served nothing called {name}. To offer a new item, pass --file.")
    return subject


def only_one(proposing: Proposing, edits: list[Edit]) -> Edit:
    """Picks the one edit that is meant. Of several, those proposed already are passed over."""
    if len(edits) > 1:
        edits = [each for each in edits if not _is_proposed(proposing, each)] or edits
    if not edits:
        raise Failure("No synced file here has been edited. Name an item, or pass --file.")
    if len(edits) > 1:
        names = ", ".join(sorted(str(each.subject) for each in edits))
        raise Failure(f"You have edited several items. Name one of: {names}.")
    return edits[0]


def _is_proposed(proposing: Proposing, edit: Edit) -> bool:
    with suppress(Clashing):
        start = proposing.start_of(edit.subject)
        return start is not None and start.with_edit(edit) == start.definition
    return False


def of_file(proposing: Proposing, file: Path, name: str | None, space: str | None) -> Edit:
    if given.is_draft(file):
        return of_draft(file)
    if is_synced(path := file.resolve()) or path.is_relative_to(Path(synced_home()).resolve()):
        if not (edits := proposing.edits(existing(proposing, name, space) if name else None, path)):
            raise Failure(f"{file} holds no edit of the version that is synced here now.")
        return only_one(proposing, edits)
    subject = proposing.named(name, space) if name else None
    type, name = split_type(name or "", subject and subject.type)
    if type and not KINDS[type].synced:
        subject = subject or proposing.at_name(type, name, space)
        return given.of_document(subject, file, proposing.start_of(subject))
    source = _source(file) if not type or file.is_dir() else _read_as(type, file)
    if type and source.type != type:
        raise Failure(f"{file} holds a {source.noun}, and {name} is a {KINDS[type].noun}.")
    name, space = name or source.name, space or (None if name else source.space)
    subject = subject or proposing.named(name, space, source.type)
    subject = subject or proposing.at_name(source.type, name, space)
    return given.of_source(subject, source, proposing.start_of(subject))


def _read_as(type: ContentType, file: Path) -> Source:
    try:
        return read_as(type, Location(file))
    except (Failure, Refusal) as cause:
        raise Failure(f"{file}: {str(cause).removeprefix(f'{file}: ')}") from None


def _source(path: Path) -> Source:
    found = find([path])
    for each in (*found.failed, *(() if found.sources else found.skipped)):
        raise Failure(f"{each['path']}: {each['reason']}")
    if len(found.sources) != 1:
        raise Failure(f"{path} must hold one item. `apistash push --propose` sends several.")
    for warning in found.sources[0].warnings:
        output.warn(f"{path}: {warning}.")
    return found.sources[0]


def opened_in_editor(proposing: Proposing, subject: Subject) -> Path:
    """Writes a draft, and opens it if there is an editor or a terminal. An agent has neither."""
    if (start := proposing.start_of(subject)) is None:
        raise Failure(f"{subject} is not served to you any more, so it cannot be changed.")
    draft = given.write_draft(subject, start)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if editor or sys.stdin.isatty():
        usual = "notepad" if os.name == "nt" else "vi"
        try:
            command = shlex.split(editor or usual, posix=os.name != "nt")
            program = shutil.which(command[0].strip('"')) or command[0]
            subprocess.run([program, *command[1:], draft], check=True)
        except (OSError, ValueError, IndexError, subprocess.CalledProcessError):
            raise Failure(f"The editor {editor or usual} failed. {how_to_send(draft)}") from None
    return draft


def of_draft(draft: Path) -> Edit:
    try:
        edit = given.of_draft(draft)
    except (Failure, Refusal) as cause:
        raise Failure(f"{cause}\n{how_to_send(draft)}") from None
    if edit.after == edit.before:
        raise Failure(f"Nothing is changed yet. {how_to_send(draft)}")
    return edit


def how_to_send(draft: Path) -> str:
    return f"Edit {draft}, and then run `apistash propose --file {draft} -m WHY`."
