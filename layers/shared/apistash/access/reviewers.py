"""Whose hook is told of open proposals. Apart from review.py, so that a sync imports little."""

from apistash.access.rules import Caller
from apistash.models.records.core import Key, Member
from apistash.models.space import Space


def reviewed_by(caller: Caller) -> list[Space]:
    """Those of a caller's spaces in which its person reviews. For most callers there are none.

    The hook's token of a login has no member's rights, and is still that member's own.
    """
    member = caller.rights
    if any(isinstance(each, Key) and each.use == "agent" for each in caller.proof):
        member = next((each for each in caller.proof if isinstance(each, Member)), None)
    if caller.connection.admin or (member and member.admin):
        return [caller.tenant.space, *caller.teams]
    return [space for space in caller.spaces if member and space in member.maintains]
