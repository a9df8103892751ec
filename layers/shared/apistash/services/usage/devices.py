"""Each sign-in's device, the version of the command on it, and when it last synced."""

from collections.abc import Sequence
from typing import Literal

from apistash import __version__, releases
from apistash.access import rules
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Connection, now
from apistash.models.records.sign_in import BROWSER, COMMAND, SignIns
from apistash.services.admin.session import AdminSession
from apistash.services.people.sign_in_names import prefix_for
from apistash.services.usage import models as m
from apistash.services.usage.window import moment
from apistash.store import sign_ins

Kind = Literal["command", "browser", "client", "key"]
_BUILT_IN: dict[str, Kind] = {BROWSER: "browser", COMMAND: "command"}


def devices_of(
    session: AdminSession, connections: Sequence[Connection], syncs: sheets.Sheet
) -> dict[str, list[m.Device]]:
    """By Connection ID. A key has one entry, since the computers that share it look alike."""
    found = {
        c.id: [_device("key", "", "", syncs.get(c.id, {}))] for c in connections if not c.client
    }
    for held in _sign_ins(session, [each for each in connections if each.client]):
        kind, seen = _BUILT_IN.get(held.client_id, "client"), syncs.get(held.connection_id, {})
        live = (family for family in held.families if not rules.expired(family.ends, now()))
        found[held.connection_id] = [_device(kind, each.id, each.device, seen) for each in live]
    return found


def _sign_ins(session: AdminSession, connections: Sequence[Connection]) -> list[SignIns]:
    if not (members := {each.member for each in connections if each.member}):
        return []
    prefix = prefix_for(members.pop()) if len(members) == 1 else ""
    return list(sign_ins.all_sign_ins(session.store.lists, session.account_id, prefix))


def _device(kind: Kind, sign_in: str, name: str, seen: sheets.Sheet) -> m.Device:
    by_client = sheets.syncs_of(seen, sign_in)
    newest_first = sorted(by_client, key=by_client.__getitem__, reverse=True)
    at, version = by_client[newest_first[0]] if by_client else (None, "")
    return m.Device(
        kind=kind,
        sign_in=sign_in or None,
        device=name,
        clients=[client for client in newest_first if client],
        version=version or None,
        behind=bool(version) and releases.is_older(version, __version__),
        last_sync=moment(at),
    )
