"""What a call's log line says for the usage function to count: IDs and numbers, and no text."""

from collections.abc import Iterable
from typing import cast

from apistash.access import pace
from apistash.access.rules import Caller
from apistash.clients.configs import client_in
from apistash.models.records.core import Head, Key

# Enough of an ID to tell one account's people, or its teams, apart.
SHORT_ID = 10


def note_caller(notes: dict[str, object], caller: Caller) -> None:
    key = next((each for each in caller.proof if isinstance(each, Key)), None)
    notes["caller"] = {
        "account": caller.tenant.id,
        "connection": caller.connection.id,
        "person": caller.person[:SHORT_ID],
        "teams": [team.id[:SHORT_ID] for team in caller.teams],
        "limit": pace.limit_of(caller.connection),
        **({"sign_in": key.sign_in} if key and key.sign_in else {}),
    }
    if caller.connection.client:
        note_client(notes, caller.connection.client)


def note_client(notes: dict[str, object], said: object) -> None:
    """Notes the coding client that a text names, if any. The text itself is never logged."""
    if isinstance(said, str) and (client := client_in(said)):
        notes["client"] = client


def note_load(notes: dict[str, object], head: Head, components: Iterable[str] = ("",)) -> None:
    """Notes that the caller was given an item or, if they are named, some of its components."""
    loads = cast("list[object]", notes.setdefault("loads", []))
    loads.extend((head.id, head.active, component) for component in components)
