"""Which space a file goes to, when the command names none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from apistash import Json
from apistash.operations import ops
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


@dataclass
class Spaces:
    now: State
    _exist: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def root(self) -> str:
        """The label of the account's own space."""
        return str(self.now.api.admin(ops.accounts.get(account=self.now.slug))["scope"])

    def of(self, source: Source, earlier: list[Json]) -> str:
        """`earlier` are the stored items that came from the same file."""
        if source.space:
            return source.space
        by_folder = next(filter(self._exists, _labels_above(source.path)), None)
        held_in = [item["space"] for item in earlier]
        if by_folder and by_folder not in held_in and self.root in held_in:
            output.warn(
                f"{source.path} is in the folder of {by_folder}, but was stored for the whole "
                "organization, and stays there. To move it, delete it and run this again."
            )
            return self.root
        if by_folder:
            return by_folder
        if not held_in or self.root in held_in:
            return self.root
        # It was meant for fewer people, and must not become company-wide for want of a flag.
        for item in earlier:
            if item["managed"] or item["in_space_file"]:
                return str(item["space"])
        raise Failure(
            f"it was pushed to {held_in[0]}. Pass --space {held_in[0]} again, "
            f"or --space {self.root} to give it to everybody"
        )

    def warn_of_unknown(self, source: Source) -> None:
        """For a new item of the whole organization, whose folder looks meant for fewer people."""
        if self.root == "organization" and (label := next(_labels_above(source.path), None)):
            output.warn(f"{source.path}: there is no {label}, so the whole organization gets it.")

    def _exists(self, label: str) -> bool:
        if label not in self._exist:
            try:
                self.now.api.admin(
                    ops.content.list(limit=1, account=self.now.slug, type="agents", space=label)
                )
                self._exist[label] = True
            except Refused:
                self._exist[label] = False
        return self._exist[label]


def _labels_above(path: Path) -> Iterator[str]:
    """The spaces that team/NAME and user/EMAIL name among its folders, the nearest first."""
    for kind, name in reversed(list(pairwise(Location(path).folders))):
        if kind == "team" or (kind == "user" and "@" in name):
            yield f"{kind}:{unquote(name)}".lower()
