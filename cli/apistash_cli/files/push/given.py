"""Reads the paths that `push` is given, in the way that its flags ask for."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.files.push.matches import stored_from
from apistash_cli.files.read import project_plugin
from apistash_cli.files.read.find import find
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.source import UNREADABLE
from apistash_cli.files.state import State
from apistash_cli.files.upstream.repository import Repository, is_address
from apistash_cli.files.upstream.sources import Checkout, inside
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Reading:
    split: bool = False
    unpack: bool | None = None
    as_plugin: str | None = None
    ref: str | None = None
    path: str | None = None

    @contextmanager
    def of(self, given: Sequence[str], now: State) -> Iterator[Found]:
        """The files of a git address last as long as the block."""
        if self.ref is None and self.path is None and not any(map(is_address, given)):
            yield self._on_disk(list(map(Path, given)), now)
            return
        if len(given) != 1:
            raise Failure("A git address goes alone. Choose a part of it with --path.")
        path = inside(self.path or "")
        checkout = Checkout.of(Repository(given[0]), self.ref or "", None, path)
        with chdir(checkout.folder.parent):  # so that reports show short paths
            yield self._fetched(checkout, path, now)

    def _on_disk(self, paths: Sequence[Path], now: State) -> Found:
        project = project_plugin.project_in(paths)
        if self.as_plugin is not None:
            return self._as_plugin(project, self.as_plugin)
        found = find(paths, split=self.split, unpack=self.unpack, stored=stored_from(now))
        is_plugin = any(each.folder == project for each in found.sources)
        if project and not is_plugin and (left := project_plugin.left_behind(project)):
            found.notes.append(
                f"The project's {' and '.join(left)} were left. To bring them too, as one Plugin "
                "with its agents, skills and commands, add --as-plugin NAME."
            )
        return found

    def _fetched(self, checkout: Checkout, path: str, now: State) -> Found:
        place = checkout.place_of(path).relative_to(checkout.folder.parent)
        found = self._on_disk([place], now)
        read, found.sources = found.sources, []
        for source in read:
            try:
                found.sources.append(checkout.noted(source, self.split))
            except UNREADABLE as error:
                found.fail(source.path, error)
        return found

    def _as_plugin(self, project: Path | None, name: str) -> Found:
        if project is None or not project.is_dir() or self.unpack or self.split:
            raise Failure(
                f"--as-plugin takes one project's folder, or its {formats.default().folder} and "
                ".mcp.json, and goes with neither --unpack nor --split."
            )
        found = Found()
        try:
            found.sources.append(project_plugin.project_plugin(project, name))
        except UNREADABLE as error:
            found.fail(project, error)
        return found
