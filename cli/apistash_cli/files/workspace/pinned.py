"""The items that a workspace's entry with `git` names, each at its pinned commit."""

from collections.abc import Iterator
from typing import NamedTuple

from apistash.models.kinds import ContentType
from apistash_cli.files.read.source import UNREADABLE, Source, reason_for
from apistash_cli.files.upstream.lock import Lock, Pin
from apistash_cli.files.upstream.sources import inside
from apistash_cli.files.workspace.pointers import Reach
from apistash_cli.system.failure import Failure


class Pinned(NamedTuple):
    source: Source
    is_glob: bool
    pin: Pin
    is_pinned: bool


def sources(
    lock: Lock, type: ContentType, git: str, ref: str, pointer: str, split: bool
) -> Iterator[Pinned]:
    whole = lock.pin(git, ref, inside(pointer))
    checkout = lock.checkout(git, whole)
    reach = Reach(checkout.folder)
    is_glob = reach.is_glob(whole.path)
    matches = reach.matches(whole.path, type) if is_glob else []
    for path in [it.relative_to(checkout.folder).as_posix() for it in matches] or [whole.path]:
        pin = whole._replace(path=path)
        at = lock.checkout(git, pin) if pin in lock.pins else checkout
        try:
            source = at.read(type, path, split)
        except UNREADABLE as error:
            raise Failure(f"{path}: {reason_for(error, at.folder / path)}") from None
        yield Pinned(source, is_glob, pin, pin in lock.pins or whole in lock.pins)
