"""The lock file beside a workspace file, which pins a commit for each entry that has `git`."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from apistash.models.upstream import without_credentials
from apistash_cli.files.upstream.repository import Repositories
from apistash_cli.files.upstream.sources import Checkout
from apistash_cli.files.walk import link_refused
from apistash_cli.system.disk import read_text, write_whole
from apistash_cli.system.failure import Failure

MAX_BYTES = 8 * 2**20


class Pin(NamedTuple):
    git: str
    ref: str
    # The entry's `file` or `folder`. One match of a glob can have a pin of its own.
    path: str


@dataclass
class Lock:
    path: Path
    # The pins that the workspace file's entries have asked for.
    used: dict[Pin, str] = field(default_factory=dict)

    @classmethod
    def beside(cls, workspace: Path) -> "Lock":
        return cls(workspace.with_suffix(".lock"))

    @cached_property
    def repositories(self) -> Repositories:
        return Repositories(self.path.parent)

    @cached_property
    def pins(self) -> dict[Pin, str]:
        """The commits that the lock file pins now."""
        if self.path.is_symlink():
            raise link_refused(self.path, self.path)
        if not self.path.exists():
            return {}
        try:
            listed = json.loads(read_text(self.path, MAX_BYTES))["sources"]
            return {
                Pin(*(str(it[name]) for name in Pin._fields)): str(it["commit"]) for it in listed
            }
        except (ValueError, LookupError, TypeError, RecursionError):
            raise Failure(f"{self.path} is damaged, or has a merge's marks. Restore it") from None

    def pin(self, git: str, ref: str, path: str) -> Pin:
        return Pin(without_credentials(git), ref, path)

    def checkout(self, git: str, pin: Pin) -> Checkout:
        """At the pinned commit. An entry with no pin gets the newest, which is then its pin."""
        found = Checkout.of(self.repositories.at(git), pin.ref, self.pins.get(pin), pin.path)
        self.used[pin] = found.commit
        return found

    def text(self) -> str:
        listed = [pin._asdict() | {"commit": commit} for pin, commit in sorted(self.used.items())]
        return json.dumps({"sources": listed}, indent=2) + "\n"

    def save(self) -> bool:
        """Writes the file if a pin changed, and returns whether one did."""
        if is_changed := bool(self.used) and self.used != self.pins:
            write_whole(self.path, self.text().encode())
        return is_changed
