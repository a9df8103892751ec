"""What a plan is made of: the files that a client's folder should hold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from apistash_cli.clients import formats
from apistash_cli.clients.formats import File
from apistash_cli.laptop.sync.ledger import Placed
from apistash_cli.system.state import digest


class Wanted(NamedTuple):
    sha256: str
    # A Skill's file is read only as it is written, so that no more than one is in memory.
    content: Callable[[], bytes]
    executable: bool = False


# By the unit's path, and then by the rest of the file's.
Units = dict[str, dict[str, Wanted]]


class Plan(NamedTuple):
    items: dict[str, Placed]
    # The units that stay as they are, and those to write.
    kept: set[str]
    units: Units
    # The length of the role and Rules, and the file that holds them if no hook can give them.
    needs: int = 0
    role_file: str = ""
    # The Plugins that this folder holds.
    plugins: Sequence[formats.Item] = ()


def of_bytes(content: bytes) -> Wanted:
    return Wanted(digest(content), lambda: content)


def of_text(text: str) -> Wanted:
    return of_bytes(text.encode(errors="replace"))


def of_file(file: File, read: Callable[[str], bytes]) -> Wanted:
    if (content := file.content) is None:
        return Wanted(file.sha256, partial(read, file.sha256), file.executable)
    return Wanted(file.sha256, lambda: content, file.executable)
