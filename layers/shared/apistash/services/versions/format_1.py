"""Works out which version another one replaced, where format 1 did not record it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from apistash.models.records.core import AuditEntry, Head, Version
from apistash.services.admin.audit import Trail
from apistash.services.admin.session import SCANNED_PER_PAGE
from apistash.store.reader import Reader


@dataclass
class AuditLog:
    """An account's latest entries. They are read when first needed, and then only once."""

    store: Reader
    account: str

    @cached_property
    def entries(self) -> list[AuditEntry]:
        return list(islice(self.store.lists.audit(self.account), SCANNED_PER_PAGE))


def based_on(head: Head, version: Version, log: AuditLog) -> int:
    """The version that was active when this one was saved, or 0 if there was none."""
    if version.based_on or version.by:
        return version.based_on
    if version.number <= 2:
        return version.number - 1
    trail, saved = Trail.of(head), False
    for entry in filter(trail.follows, trail.until_created(log.entries)):
        named = entry.details.get("version")
        if saved and isinstance(named, int):
            return named
        saved = saved or (named == version.number and entry.action.endswith(".update"))
    return version.number - 1
