"""What was changed on the server since a file last gave an item, and how that fits the file."""

from dataclasses import dataclass

from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash_cli.remote.api import Api, Json
from apistash_cli.system import output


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
        both = merge(self.definition, in_file, stored)
        return not both.clashes and both.value == in_file


def told(edit: Json) -> str:
    """Who made one change, and when."""
    who = f"{edit['user']} ({edit['author']})" if edit["user"] else edit["author"]
    what = "rolled it back to" if edit["rollback"] else "saved"
    note = f": {edit['note']}" if edit["note"] else ""
    return f"{who} {what} version {edit['version']} at {output.when(edit['at'])}{note}"
