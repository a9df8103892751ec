"""Pairs desired items with stored ones, so that a renamed or moved file keeps its item."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import PurePath

from apistash import Json
from apistash.analysis.credentials import texts_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, FolderFile
from apistash.operations import ops
from apistash_cli.files.desired import Desired, ItemKey, stored_key
from apistash_cli.files.state import State
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Refused

# How much of their text two definitions must share to be one item, and the most pairs to weigh.
ALIKE = 0.6
MAX_PAIRS = 10_000

# These repeat from one item to the next, and say little.
_LABELS = ("key", "name", "category_key", "category_name", "encoding", "mime_type", "method")

Test = Callable[[Desired, Json], object]


@dataclass
class Matcher:
    """Each step pairs some of what is still unpaired, within one type and space.

    A caller takes the surer steps first.
    """

    now: State
    items: list[Desired]
    free: dict[ItemKey, Json]

    @classmethod
    def of(cls, now: State, items: list[Desired]) -> "Matcher":
        return cls(now, items, dict(now.items))

    def by(
        self,
        of_item: Callable[[Desired], str],
        of_stored: Callable[[Json], str],
        accept: Test = lambda *_: True,
    ) -> None:
        """Pairs those that give the same text, unless it is empty."""
        index = defaultdict(list)
        for old in self.free.values():
            index[old["type"], old["space"], of_stored(old)].append(old)
        for item in self._unpaired():
            found = index.get((item.type, item.space, of_item(item) or "\0"), [])
            found = [old for old in found if stored_key(old) in self.free and accept(item, old)]
            if found:
                self._pair(item, min(found, key=lambda old: old["name"] != item.name))

    def by_name(self, accept: Test = lambda *_: True) -> None:
        self.by(lambda item: item.name, lambda old: old["name"], accept)

    def by_file(self) -> None:
        """The item remembers this file, also from before its folder became a repository."""
        self.by(lambda item: item.origin, lambda old: old["source"])
        self.by(lambda item: item.place, lambda old: old["source"])

    def by_digest(self, accept: Test) -> None:
        """The content is what is stored, or what a file last gave."""
        self.by(lambda item: item.definition.digest(), lambda old: old["digest"], accept)
        self.by(lambda item: item.definition.digest(), lambda old: old["source_digest"], accept)

    def by_likeness(self, accept: Test) -> None:
        """For a file that was moved and edited at once. As in git, the most alike go together."""
        groups = defaultdict(list)
        for key, old in self.free.items():
            groups[key[:2]].append(old)
        pairs = ((item, old) for item in self._unpaired() for old in groups[item.key[:2]])
        lines, scored = dict[object, Counter[str]](), list[tuple[float, Desired, Json]]()
        for item, old in islice(pairs, MAX_PAIRS):
            if not accept(item, old):
                continue
            if item not in lines:
                lines[item] = _lines(item.definition, partial(_on_disk, item))
            if (key := stored_key(old)) not in lines:
                lines[key] = _lines(self.now.definition(old), partial(self._stored, old))
            scored.append((_likeness(lines[item], lines[key]), item, old))
        for score, item, old in sorted(scored, key=lambda each: -each[0]):
            if score >= ALIKE and item.old is None and stored_key(old) in self.free:
                self._pair(item, old)

    def by_moves(self) -> None:
        """Pairs a file with the item of one that is gone from this machine.

        A colleague's new file is missing here too. So unless the content is the same, the item
        must be one that this caller last saved, from a place nearby.
        """

        def is_moved(item: Desired, old: Json) -> bool:
            return item.has_moved_from(old["source"])

        @cache
        def is_mine(key: ItemKey) -> bool:
            with suppress(Refused):
                where = self.now.where(key)
                [last] = self.now.api.admin(ops.content.history(limit=1, **where))["items"]
                name = self.now.caller["connection"]
                return bool(last["author"] == (f"connection:{name}" if name else "operator"))
            return False

        self.by_digest(is_moved)
        self.by_likeness(
            lambda item, old: (
                is_moved(item, old) and _is_near(item, old) and is_mine(stored_key(old))
            )
        )

    def _stored(self, old: Json, file: FolderFile) -> bytes:
        where = self.now.where(stored_key(old))
        return folder_files.fetch(self.now.api, where, old["version"], [file])[file.path]

    def _unpaired(self) -> Iterable[Desired]:
        return [item for item in self.items if item.old is None]

    def _pair(self, item: Desired, old: Json) -> None:
        item.old = self.free.pop(stored_key(old))


def _is_near(item: Desired, old: Json) -> bool:
    """Outside a repository, a file that is gone may have been another download's."""
    was, up = PurePath(old["source"]), 1 if item.blobs else 0
    is_in_repository = not (was.is_absolute() or was.parts[0] == "~")
    same_folder = was.parents[up : up + 1] == PurePath(item.origin).parents[up : up + 1]
    return is_in_repository or same_folder or old["name"] == item.name


def _on_disk(item: Desired, file: FolderFile) -> bytes:
    return folder_files.unchanged(item.blobs[file.sha256], file.sha256)


def _lines(definition: Definition, read: Callable[[FolderFile], bytes]) -> Counter[str]:
    """Each line of its texts, with its length. A folder's other files count by their digests."""
    if isinstance(definition, Folder):
        main = definition.main_file
        texts = [read(main).decode(errors="replace")]
        texts += (file.sha256 for file in definition.files if file != main)
    else:
        found = texts_of(definition.as_json(), with_names=False)
        texts = [text for place, text in found if place[-1] not in _LABELS]
    return Counter({line: len(line) for text in texts for line in map(str.strip, text.split("\n"))})


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    return (one & other).total() / max(one.total(), other.total(), 1)
