"""What was changed on the server since a file last gave an item, and how that fits the file."""

from copy import deepcopy
from dataclasses import dataclass

from apistash.models.definitions.base import Definition
from apistash.models.merge import Merged, merge
from apistash_cli.remote.api import Api, Json
from apistash_cli.system import output
from apistash_cli.text import line_edits


@dataclass(frozen=True)
class Drift:
    """`content/drift`'s answer. With no `base`, no file is known to have given the item."""

    base: int
    definition: Json | None
    edits: list[Json]

    @classmethod
    def of(cls, api: Api, where: Json, in_file: Definition) -> "Drift":
        return cls(**api.admin("content/drift", digest=in_file.digest(), **where))

    def is_in(self, in_file: Json, stored: Json) -> bool:
        """Whether the file holds every change that was made on the server."""
        if self.definition is None:
            return False
        both = combined(self.definition, in_file, stored)
        return not both.clashes and both.value == in_file


def told(edit: Json) -> str:
    """Who made one change, and when."""
    who = f"{edit['user']} ({edit['author']})" if edit["user"] else edit["author"]
    what = "rolled it back to" if edit["rollback"] else "saved"
    note = f": {edit['note']}" if edit["note"] else ""
    return f"{who} {what} version {edit['version']} at {output.when(edit['at'])}{note}"


def combined(base: Json, ours: Json, theirs: Json, *, theirs_win: bool = False) -> Merged:
    """Both sides' changes. Texts are merged by line, so that only changes to one line clash."""
    ours, theirs = _with_lines_merged(base, ours, theirs)
    return merge(base, ours, theirs, decide=lambda _: "theirs" if theirs_win else None)


def _with_lines_merged(base: Json, ours: Json, theirs: Json) -> tuple[Json, Json]:
    """Both sides, each with the other's changes to the texts that merge cleanly."""
    ours, theirs = deepcopy(ours), deepcopy(theirs)
    parts = [
        {None: d} | {c["key"]: c for c in d.get("components", ())} for d in (base, ours, theirs)
    ]
    for key in parts[0].keys() & parts[1].keys() & parts[2].keys():
        was, mine, other = (side[key] for side in parts)
        for name, text in was.items():
            changed = mine.get(name), other.get(name)
            if text in changed or not all(isinstance(each, str) for each in (text, *changed)):
                continue
            if (both := line_edits.merged(text, mine[name], other[name])) is not None:
                mine[name] = other[name] = both
    return ours, theirs
