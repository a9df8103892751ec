"""Finds the agent files among others."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from apistash.models.plugin.manifest import CLAUDE_MANIFEST
from apistash_cli.files.read.find_plugins import Plugins, Stored
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.location import Location, is_clutter, is_skill
from apistash_cli.files.read.marketplace import LISTING
from apistash_cli.files.read.plugin_folders import root_of
from apistash_cli.files.read.reader import Skipped, read
from apistash_cli.files.read.source import UNREADABLE
from apistash_cli.files.walk import walk, why_not_followed
from apistash_cli.system import output


def find(
    paths: Sequence[Path],
    *,
    split: bool = False,
    unpack: bool | None = None,
    stored: Stored = lambda *_: (),
) -> Found:
    """Reads the files, and those in the folders. A plugin is one item, unless `unpack` is set."""
    found = Found()
    files = _each_once([_whole(path) for path in paths], found)
    searched = [at.file for at in files.values() if not at.named]
    left = set(Plugins(found, unpack, stored).read(searched))
    files = {real: at for real, at in files.items() if at.named or at.file in left}
    skill_folders = {real.parent for real, at in files.items() if is_skill(at.file)}
    for real, at in output.progress(list(files.items()), "Reading"):
        if not is_skill(at.file) and not skill_folders.isdisjoint(real.parents):
            continue  # it is read with its skill
        # A link named SKILL.md is read, so that its skill is refused whole.
        if not (at.named or is_skill(at.file)) and at.file.is_symlink():
            found.skip(at.file, why_not_followed(at.file))
            continue
        try:
            found.sources.append(read(at, split=split))
        except Skipped as skipped:
            found.skip(at.file, str(skipped))
        except UNREADABLE as error:
            found.fail(at.file, error)
    return found


def is_workspace_file(path: Path) -> bool:
    """Whether a path that was given to `lint` or `pull` names a workspace file."""
    return path.suffix.lower() in (".yaml", ".yml", ".json") and _whole(path) == path


def _whole(path: Path) -> Path:
    """A manifest, or the folder that holds it, stands for the plugin or the marketplace."""
    for file in (Path(CLAUDE_MANIFEST), Path(LISTING), Path(LISTING).parent):
        if path.parts[-len(file.parts) :] == file.parts:
            return path.parents[len(file.parts) - 1]
    return root_of(path) or path


def _each_once(paths: Sequence[Path], found: Found) -> dict[Path, Location]:
    """The files by their real paths, and the links by their own."""
    files: dict[Path, Location] = {}
    for path in paths:
        try:
            walked = walk(path, is_clutter)
        except UNREADABLE as error:
            found.fail(path, error)
            continue
        for each, reason in walked.left_out.items():
            found.skip(each, reason)
        if not path.is_dir():
            files |= {file.resolve(): Location(file) for file in walked.files}
            continue
        inside = partial(Location, root=path, named=False, ignored=frozenset(walked.ignored))
        for link in walked.links:
            files[link.parent.resolve() / link.name] = inside(link)
        for file in walked.files:
            files.setdefault(file.resolve(), inside(file))
    return files
