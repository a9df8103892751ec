"""A plugin's folder, as a Plugin."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from apistash import Json
from apistash.models.definitions.folder import MAX_FILE_BYTES
from apistash.models.definitions.plugin import Plugin
from apistash.models.plugin.manifest import (
    CLAUDE_MANIFEST,
    MAX_JSON_BYTES,
    PORTABLE_MANIFEST,
    PORTABLE_SCHEMA,
    BadPlugin,
    json_in,
    manifest_in,
    object_in,
)
from apistash_cli.files.read import folders
from apistash_cli.files.read.source import Source
from apistash_cli.files.walk import link_refused
from apistash_cli.system.disk import read_bytes
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import name_for


def root_of(file: Path) -> Path | None:
    """The plugin's folder, if this file is its manifest. Other programs have a plugin.json too."""
    if file.parts[-2:] == Path(CLAUDE_MANIFEST).parts:
        return file.parents[1]
    if file.name == PORTABLE_MANIFEST and file.is_file() and not file.is_symlink():
        with suppress(OSError), file.open("rb") as content:
            text = content.read(MAX_JSON_BYTES).replace(b"\0", b"")  # UTF-16 is refused by name
            return file.parent if PORTABLE_SCHEMA.encode() in text else None
    return None


def plugin_from(folder: Path) -> Source:
    files, warnings = folders.files_in(folder, "plugin")
    if (main := manifest_in(files)) is None:
        raise Failure(f"must be a folder that holds a {CLAUDE_MANIFEST}, or a {PORTABLE_MANIFEST}")
    return replace(plugin_of(folder / main, files, warnings), folder=folder)


def plugin_of(
    path: Path,
    files: Mapping[str, Path | bytes],
    warnings: list[str],
    rewritten: Mapping[str, bytes] = {},
) -> Source:
    """Makes a Plugin of files. Reports call it `path`. `rewritten` replaces some files' bytes."""
    folders.check_sizes(files)
    contents = {
        name: rewritten.get(name)
        or (it if isinstance(it, bytes) else read_bytes(it, MAX_FILE_BYTES))
        for name, it in files.items()
    }
    entries = [folders.entry(name, files[name], content) for name, content in contents.items()]
    plugin = Plugin.of(entries, lambda file: contents[file.path])
    name = json_in(plugin.main_path, contents[plugin.main_path])["name"]
    if name != name_for(name):
        told = f"'{name[:200]}' cannot be a name; in {plugin.main_path}, write {name_for(name)}"
        raise Failure(told)
    # The server would refuse it too, but only after its files were sent.
    plugin.check_files(name, lambda file: contents[file.path])
    blobs = {each.sha256: rewritten.get(each.path) or files[each.path] for each in entries}
    return Source(path, name, plugin, warnings=warnings, blobs=blobs)


def json_file(path: Path) -> Json:
    if path.is_symlink():
        raise link_refused(path, path.name)
    try:
        return object_in(
            path.name, json_in(path.name, read_bytes(path, MAX_FILE_BYTES), MAX_FILE_BYTES)
        )
    except BadPlugin as bad:
        raise Failure(str(bad)) from None


def as_file(value: Json) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode()
