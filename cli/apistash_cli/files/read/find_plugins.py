"""Finds the plugins among some files, and decides which files are read on their own as well."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from apistash.models.plugin.layout import HOOKS, SERVERS
from apistash.models.plugin.manifest import MANIFESTS
from apistash_cli.files.read import marketplace
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.plugin_folders import plugin_from, root_of
from apistash_cli.files.read.reader import Skipped
from apistash_cli.files.read.source import UNREADABLE, Source
from apistash_cli.system import output

NOT_LISTED = "is in none of the marketplace's plugins; name it to store it"
# Given a file and a folder above it, the types of the stored items that came from that file.
Stored = Callable[[Path, Path], Collection[str]]


@dataclass
class Plugins:
    found: Found
    # True reads no folder as a Plugin. None leaves loose a plugin whose files are loose items.
    unpack: bool | None
    stored: Stored
    # By its folder, how to read each plugin, under the path that stands for it.
    _readers: dict[Path, dict[Path, Callable[[], Source]]] = field(default_factory=dict)
    _marketplaces: set[Path] = field(default_factory=set)

    def read(self, files: list[Path]) -> list[Path]:
        """Returns those of the files that are left to be read on their own."""
        if self.unpack:
            if any(f.as_posix().endswith((f"/{HOOKS}", f"/{SERVERS}")) for f in files):
                self.found.notes.append("With --unpack, hooks and MCP servers are left.")
            return files
        for file in files:
            if file.parts[-2:] == Path(marketplace.LISTING).parts and not file.is_symlink():
                self._add_listed(file)
        for root in sorted({root for file in files if (root := root_of(file))}):
            # One inside a plugin is among that one's files. In a marketplace, the list decides.
            if root not in self._readers and {*self._readers, *self._marketplaces}.isdisjoint(
                root.parents
            ):
                self._readers[root] = {root: partial(plugin_from, root)}
        inside: dict[Path | None, list[Path]] = defaultdict(list)
        for file in files:
            inside[next((it for it in file.parents if it in self._readers), None)].append(file)
        left = [file for file in inside.pop(None, []) if not self._is_unlisted(file)]
        for root in output.progress(list(self._readers), "Reading plugins"):
            left += self._read_in(root, inside[root])
        return sorted(left, key={file: at for at, file in enumerate(files)}.__getitem__)

    def _add_listed(self, listing: Path) -> None:
        try:
            entries = marketplace.entries_in(listing)
        except UNREADABLE as error:
            self.found.fail(listing, error)
            return
        self._marketplaces.add(listing.parents[1])
        for at, entry in entries.items():
            try:
                folder = marketplace.folder_of(at, entry)
            except Skipped as skipped:
                self.found.skip(at, str(skipped))
                self.found.notes.append(f"{at.name.partition('#')[2]}: {skipped}")
            except UNREADABLE as error:
                self.found.fail(at, error)
            else:
                read = partial(marketplace.listed_plugin, at, entry, folder)
                self._readers.setdefault(folder, {})[at] = read

    def _is_unlisted(self, file: Path) -> bool:
        root = next((each for each in file.parents if each in self._marketplaces), None)
        if root is None or self.stored(file, root):
            return False
        if file != root / marketplace.LISTING:
            self.found.skip(file, NOT_LISTED)
        return True

    def _read_in(self, root: Path, files: list[Path]) -> list[Path]:
        readers = self._readers[root]
        loose = [file for file in files if set(self.stored(file, root)) - {"plugins"}]
        marks = (*readers, *(root / each for each in MANIFESTS))
        if loose and self.unpack is None and not any(self.stored(it, root) for it in marks):
            self.found.notes.append(
                f"{root}: its files are stored as loose items, and stay so. To store it whole, "
                "with any hooks and MCP servers, pass --no-unpack, and then delete those items."
            )
            return files
        for at, read in readers.items():
            try:
                self.found.sources.append(read())
            except UNREADABLE as error:
                self.found.fail(root if len(readers) == 1 else at, error)
        return loose
