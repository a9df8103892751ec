"""Turns the edited files of a synced folder, such as a Skill's, into a change to that item."""

import re
from collections.abc import Mapping
from pathlib import Path

from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import MAX_FILE_BYTES, Folder, FolderFile
from apistash.models.definitions.skill import MAIN_FILE
from apistash.services.versions.diff import text_in
from apistash_cli.clients.marks import PLUGIN_FOLDER
from apistash_cli.files.propose.edit import Edit, Subject
from apistash_cli.files.propose.folders import with_files
from apistash_cli.files.propose.lines import carried
from apistash_cli.laptop.edits.find import Synced
from apistash_cli.laptop.sync.folder import files_in
from apistash_cli.laptop.sync.manifest import PLUGINS, Item
from apistash_cli.laptop.sync.wanted import Wanted
from apistash_cli.system import output
from apistash_cli.system.disk import read_bytes, text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.front_matter import markdown


def edit_of_folder(
    synced: Synced,
    item: Item,
    subject: Subject,
    unit: str,
    made: Mapping[str, Wanted],
    edited: Mapping[str, bytes | None],
) -> Edit:
    """`made` has the files as a sync writes them, by the rest of their paths."""
    if item.type == PLUGINS and not unit.startswith(f"{PLUGIN_FOLDER}/"):
        whole = synced.place.folder / PLUGIN_FOLDER / synced.ledger.items[item.id].local
        raise Failure(f"it is made from a Plugin's file; edit that one, in {whole}")
    if "made" in synced.copy.delivered(item):
        raise Failure("this Plugin is here without what can run, until you agree to that")
    before, main = _as_delivered(synced, item, subject)
    edit, changed = Edit(subject, before, before), dict[str, FolderFile | None]()
    edit.add([main])
    versions = list[tuple[bytes, bytes]]()
    for rest, content in edited.items():
        path = rest.removeprefix("/") or before.main_path  # a client may hold it as a command
        if (file := before.file(path)) is None:
            if path == ".gitignore":
                continue
            raise Failure(f"apistash writes {path} for this client")
        changed[path] = None
        if content is not None:
            old = main if file == before.main_file else synced.copy.file(item, file.sha256)
            edit.add([old, new := _carried(made[rest].content(), content, old, Path(path))])
            changed[path] = FolderFile.of(path, new, file.executable)
            versions.append((old, new))
    for file, content in _new_files(synced.place.folder / unit, made, versions):
        changed[file.path] = file
        edit.add([content])
    new_main = changed.get(before.main_path)
    both = (main, edit.contents[new_main.sha256]) if new_main else None
    edit.after = with_files(before, changed, both)
    return edit


def _as_delivered(synced: Synced, item: Item, subject: Subject) -> tuple[Folder, bytes]:
    """The folder that this laptop was given, and its main file, which is rebuilt if unapproved."""
    delivered = synced.copy.delivered(item)
    fields, main = delivered["definition"], None
    if (text := delivered.get("instructions")) is not None:
        main = markdown(fields["front_matter"], text).encode()
        others = [file for file in fields["files"] if file["path"] != MAIN_FILE]
        fields = fields | {"files": [*others, FolderFile.of(MAIN_FILE, main)]}
    folder = model_of(subject.type).parse(fields)
    assert isinstance(folder, Folder)
    return folder, main or synced.copy.file(item, folder.main_file.sha256)


def _carried(made: bytes, edited: bytes, stored: bytes, path: Path) -> bytes:
    if (old := text_in(stored)) is None:
        return edited
    return carried(text_of(made, path), text_of(edited, path), [old], verbatim=False)[0].encode()


def _new_files(
    folder: Path, made: Mapping[str, Wanted], versions: list[tuple[bytes, bytes]]
) -> list[tuple[FolderFile, bytes]]:
    """Only those that the edit is the first to name. `versions` has each file before and after it.

    The others may be private, such as the settings or the output that a skill tells of.
    """
    found = []
    for rest in (rest for rest in files_in(folder) if rest not in made):
        name, path = rest[1:], folder / rest[1:]
        named = re.compile(rb"(?<![\w.-])%b(?![\w/-]|\.\w)" % re.escape(name.encode())).search
        is_newly_named = any(named(new) and not named(old) for old, new in versions)
        if is_newly_named and not (path.is_symlink() or path.name.startswith(".")):
            content = read_bytes(path, MAX_FILE_BYTES)
            found.append((FolderFile.of(name, content, bool(path.stat().st_mode & 0o100)), content))
        else:
            output.warn(f"{path} is left out. A new file is sent if your edit adds its name.")
    return found
