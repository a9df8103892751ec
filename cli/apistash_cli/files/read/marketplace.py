"""The plugins that a marketplace lists, in its .claude-plugin/marketplace.json."""

import posixpath
import shlex
from pathlib import Path
from typing import Any

from apistash import Json
from apistash.models.plugin.layout import PATH_FIELDS
from apistash.models.plugin.manifest import CLAUDE_MANIFEST, manifest_in
from apistash_cli.files.read import folders
from apistash_cli.files.read.plugin_folders import as_file, json_file, plugin_from, plugin_of
from apistash_cli.files.read.reader import Skipped
from apistash_cli.files.read.source import Source
from apistash_cli.files.walk import link_refused
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import unused

LISTING = ".claude-plugin/marketplace.json"
MAX_PLUGINS = 2_000
_OF_THE_LISTING = ("source", "strict", "category", "tags")


def entries_in(listing: Path) -> dict[Path, Json]:
    """The marketplace's entries, each under a made-up path such as marketplace.json#NAME."""
    whole = json_file(listing)
    entries, about = whole.get("plugins"), whole.get("metadata")
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise Failure("its plugins must be a list of objects")
    if len(entries) > MAX_PLUGINS:
        raise Failure(f"its plugins are over the limit of {MAX_PLUGINS:,}")
    start = about.get("pluginRoot") if isinstance(about, dict) else None
    found, labels = {}, set[str]()
    for index, entry in enumerate(entries):
        if start and isinstance(source := entry.get("source"), str) and source[:1] != ".":
            entry = entry | {"source": posixpath.join(str(start), source)}
        label = str(entry.get("name", index)).replace("/", "-").replace("\0", "")[:128]
        labels.add(label := unused(label, labels))
        found[listing.with_name(f"{listing.name}#{label}")] = entry
    return found


def folder_of(at: Path, entry: Json) -> Path:
    """The folder of an entry's plugin. Raises Skipped if it is in another repository."""
    root, source = at.parents[1], entry.get("source")
    if isinstance(source, dict):
        raise Skipped(f"its source is elsewhere. {_how_to_get(source)}")
    if not isinstance(source, str):
        raise Failure("needs a source")
    return _inside(root, source, "its source")


def listed_plugin(at: Path, entry: Json, folder: Path) -> Source:
    """Reads an entry's plugin. The entry serves as its manifest, or adds parts to its own."""
    own = {name: value for name, value in entry.items() if name not in _OF_THE_LISTING}
    added = {field: own[field] for field in PATH_FIELDS if own.get(field)}
    if not (folder / CLAUDE_MANIFEST).exists():
        if not added and manifest_in([each.name for each in folder.iterdir()]):
            return plugin_from(folder)
        files, warnings = _files(folder, own, is_root=folder == at.parents[1])
        return plugin_of(at, files | {CLAUDE_MANIFEST: as_file(own)}, warnings)
    manifest = json_file(folder / CLAUDE_MANIFEST) if added else {}
    merged = dict(manifest)
    for field, value in added.items():
        has = _listed(manifest.get(field, []))
        # What lies in the usual folder loads without being named, unless the manifest names others.
        loads_usual = not has and field in ("agents", "commands", "skills")
        new = [it for it in _listed(value) if it not in has]
        if loads_usual:
            new = [it for it in new if not f"{it}/".startswith(f"./{field}/")]
        if new:
            is_replacing = loads_usual and (folder / field).is_dir()
            merged[field] = [*has, *(_listed(value) if is_replacing else new)]
    if merged == manifest:
        return plugin_from(folder)
    files, warnings = folders.files_in(folder, "plugin")
    warnings.append("its manifest gains the parts that the marketplace's entry adds")
    return plugin_of(at, files | {CLAUDE_MANIFEST: as_file(merged)}, warnings)


def _files(folder: Path, manifest: Json, *, is_root: bool) -> tuple[dict[str, Path], list[str]]:
    """Plugins that share the marketplace's own folder each take the skills that they list."""
    skills = [each for each in _listed(manifest.get("skills", [])) if isinstance(each, str)]
    if not (is_root and skills and manifest.keys() & set(PATH_FIELDS) == {"skills"}):
        return folders.files_in(folder, "plugin")
    files, warnings = dict[str, Path](), list[str]()
    for skill in (_inside(folder, each, "a skill of it") for each in skills):
        found, left_out = folders.files_in(skill, "plugin")
        files |= {each.relative_to(folder).as_posix(): each for each in found.values()}
        warnings += left_out
    return files, warnings


def _inside(root: Path, path: str, what: str) -> Path:
    folder = root / (normal := posixpath.normpath(path.replace("\\", "/").replace("\0", "")))
    if ".." in Path(normal).parts or Path(normal).anchor:
        raise Failure(f"{what}, {path[:200]}, leaves the marketplace's folder")
    if folder.resolve() != root.resolve() / normal:
        raise link_refused(folder, f"{what}, {path[:200]},")
    if not folder.is_dir():
        raise Failure(f"{what}, {path[:200]}, is no folder")
    return folder


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _how_to_get(source: Json) -> str:
    address = str(source.get("repo") or source.get("url") or "")
    if source.get("source") not in ("github", "url", "git", "git-subdir") or not address:
        return f"Download it from its {source.get('source')!s:.40} source, and push that folder"
    if ":" not in address:
        address = f"https://github.com/{address}"
    options = {"ref": source.get("ref") or source.get("sha"), "path": source.get("path")}
    flags = [word for name, it in options.items() if it for word in (f"--{name}", str(it))]
    return f"To get it: apistash push {shlex.join([address, *flags])}"
