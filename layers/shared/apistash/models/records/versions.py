"""The records of an item's history: its versions and their files."""

from datetime import datetime

from apistash.models.records.base import Record
from apistash.models.records.heads import Content

# What a version takes besides its texts: its own record, and its audit entry.
VERSION_BYTES = 1_000


class Version(Content):
    item_id: str
    number: int
    author: str
    at: datetime
    note: str = ""
    # The version that was active when it was saved. 0 if there was none, or it is not known.
    based_on: int = 0
    # It needs a person's approval, and has never been served but in a trial.
    held: bool = False
    # The person who saved it, whichever key they used. See `Principal.person`.
    by: str = ""
    # The stems of its text that a search looks at. They are not in the head, which lists read.
    words: str = ""

    @property
    def is_operators_in_format_1(self) -> bool:
        """Format 1 has no `by` or `vetted`. Only its operator's versions are surely no model's."""
        return not self.by and self.author == "operator"


class File(Record):
    """Says that a file of an item is stored whole. Its versions name it by `sha256`."""

    item_id: str
    sha256: str
    size: int


class Upload(Record):
    """An item's files that are stored, but in no version yet.

    Staging, saving and sweeping files each rewrite or check this record, so only one wins a race.
    """

    account: str
    # The item's ID or, before it exists, its space's ID and its name.
    target: str
    item_id: str
    staged: dict[str, int] = {}
    at: datetime
    # The person who last staged a file. See `Principal.person`.
    by: str = ""
