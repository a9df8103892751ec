"""Reads the paths that `push` is given, in the way that its flags ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.files.push.matches import stored_from
from apistash_cli.files.read import project_plugin
from apistash_cli.files.read.find import find
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.source import UNREADABLE
from apistash_cli.files.state import State
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Reading:
    split: bool = False
    unpack: bool | None = None
    as_plugin: str | None = None

    def found_in(self, paths: Sequence[Path], now: State) -> Found:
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
