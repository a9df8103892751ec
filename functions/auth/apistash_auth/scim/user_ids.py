"""A User's ID, which holds the member's own ID and address, so finding one needs no index."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress

from apistash.models.records.core import Member
from apistash_auth.scim.call import Call


def id_of(member: Member) -> str:
    address = base64.urlsafe_b64encode(member.space.name.encode()).decode()
    return member.space.id + address.rstrip("=")


def members_with(call: Call, ids: Iterable[str]) -> list[Member]:
    """Those of the Users that exist."""
    wanted = set(ids)
    addresses = set(filter(None, map(_address_in, wanted)))
    found = call.store.lists.members_named(call.account, addresses).values()
    return [member for member in found if id_of(member) in wanted and not member.scim_deleted]


def _address_in(id: str) -> str | None:
    if re.fullmatch(r"[0-9a-f]{24}[\w-]{4,340}", id, re.ASCII):
        with suppress(ValueError):
            return base64.urlsafe_b64decode(id[24:] + "==").decode()
    return None
