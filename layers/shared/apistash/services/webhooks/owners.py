"""Finds what a webhook's owner may do now, since it may carry only what they may read."""

from contextlib import suppress
from typing import NamedTuple

from apistash.access import webhooks as rules
from apistash.access.principals import Operator, Principal
from apistash.models.errors import Refusal
from apistash.models.records.core import Connection
from apistash.models.records.webhook import Webhook
from apistash.services.identity import standing
from apistash.store.snapshot import Snapshot


class Standing(NamedTuple):
    # None if they have no access at all.
    owner: Principal | None
    # Why nothing may be sent. Empty if it may.
    paused: str


def standing_of(snapshot: Snapshot, webhook: Webhook) -> Standing:
    existing = {space.id for space in webhook.spaces if snapshot.header(space)}
    owner = _owner(snapshot, webhook)
    return Standing(owner, rules.why_paused(owner, webhook, existing))


def _owner(snapshot: Snapshot, webhook: Webhook) -> Principal | None:
    tenant, owner = webhook.tenant, webhook.owner
    if not (owner.member or owner.connection_id):
        return Operator(()) if snapshot.header(tenant.space) else None
    connection = (
        snapshot.connection(tenant.id, owner.connection_name)
        if owner.connection_id
        else _with_rights_of_member(webhook)
    )
    if connection is None or connection.id != owner.connection_id:
        return None
    if owner.member and connection.member != owner.member:  # the key is somebody else's now
        return None
    with suppress(Refusal):  # it has expired, or its member has left or is suspended
        return standing(snapshot, tenant, connection)
    return None


def _with_rights_of_member(webhook: Webhook) -> Connection:
    """Makes up a Connection with the member's rights, for the access rules to judge."""
    return Connection(
        account=webhook.tenant.id,
        id="",
        name="",
        member=webhook.owner.member,
        member_rights=True,
        key_hashes=[],
        created_at=webhook.since,
    )
