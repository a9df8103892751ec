"""Finds the item that a caller names or is assigned, if the caller may see it."""

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.store.snapshot import Snapshot


def visible_named(snapshot: Snapshot, caller: Caller, type: ContentType, name: str) -> Head | None:
    """Finds a visible item by name.

    Returns None whether the name is malformed, missing or hidden, so callers cannot tell which.
    """
    parts = rules.split_name(name)
    space = parts and rules.space_named(caller, parts[0])
    head = snapshot.head(space, type, parts[1], drafts=True) if parts and space else None
    return rules.served(caller, head)


def visible_assignment(snapshot: Snapshot, caller: Caller) -> Head | None:
    if (assignment := caller.connection.assignment) is None:
        return None
    # Unless it has been renamed or moved, it is where it was, and its pointer need not be read.
    head = snapshot.head(assignment.space, "agents", assignment.name)
    if head is None or head.id != assignment.id:
        head = snapshot.head_by_id(caller.tenant.id, assignment.id)
    return rules.served(caller, head)
