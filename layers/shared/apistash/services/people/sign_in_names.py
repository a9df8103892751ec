"""The name of a sign-in's Connection, which tells the audit log's reader the person and client."""

import re

from apistash.models.keys import hash_key
from apistash.models.records.sign_in import BROWSER, COMMAND
from apistash.models.space import Space


def prefix_for(member: Space) -> str:
    """What the names of all of one member's sign-ins start with."""
    return f"{_plain(member.name.partition('@')[0]) or 'member'}.{member.id[:8]}."


def name_for(member: Space, client_id: str, client_name: str) -> str:
    if client_id in (BROWSER, COMMAND):
        return prefix_for(member) + client_id
    return f"{prefix_for(member)}{_plain(client_name) or 'client'}-{hash_key(client_id)[:8]}"


def _plain(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:40]
