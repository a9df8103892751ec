"""A new key, which its page can show again after a double click or a reload, and nothing stores.

It is derived from the browser's cookie, which the server does not keep, and from a salt in the
form's receipt, which the browser never sees.
"""

import base64
import hmac
from datetime import timedelta
from typing import Any

from apistash.access import rules
from apistash.clients.configs import CLIENTS
from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records.core import Connection, Key, Receipt, now
from apistash.operations import AdminRequest, ops
from apistash.services.session.guidance import SETUP_BLOCK
from apistash.store.snapshot import Snapshot
from apistash.transport.web import origin_of
from apistash_dashboard.web import passes, submit
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.visit import ROOT, Visit, account_url

PATH = f"{ROOT}/key"
SHOWN_FOR = timedelta(minutes=15)


def issue(visit: Visit, request: AdminRequest[Any]) -> Reply:
    """Runs an operation that takes a new key's hash, and goes to the page that shows the key."""
    salt, to = submit.new_salt(), f"{PATH}?receipt={submit.receipt_id(visit)}"
    key_hash = hash_key(derived(visit.secret, salt))
    return submit.write(visit, request.but(key_hash=key_hash), "key", to, salt=salt)


def show(visit: Visit) -> Reply:
    """Shows the key that a form has just made.

    It checks the session's cookie but not the key behind it, which may be the one that was
    replaced.
    """
    if (receipt := recent_receipt(visit)) and passes.find(visit.store, "session", visit.secret):
        key = derived(visit.secret, receipt.salt)
        if found := visit.store.read(lambda snapshot: _current(snapshot, hash_key(key))):
            stored, connection = found
            if visit.identity:
                visit.account = visit.ask(ops.accounts.get(account=stored.tenant.slug))
            return visit.show(
                "key",
                name=connection.name,
                key=key,
                expired=rules.expired(connection.expires, now()),
                onward=f"{account_url(stored.tenant.slug)}/connection?name={connection.name}",
                url=f"{origin_of(visit.request)}/mcp",
                clients=CLIENTS,
                block=SETUP_BLOCK,
            )
    raise Refusal(
        "not_found",
        "The key was made, and can no longer be shown. It shows for 15 minutes, to the sign-in "
        "that made it, until it is replaced. If nobody has it, rotate the Connection's key.",
    )


def recent_receipt(visit: Visit) -> Receipt | None:
    """The receipt that the address names, if it is recent enough for its secret to be shown."""
    id = visit.query["receipt"][:64]
    receipt = submit.find_receipt(visit, id) if id else None
    return receipt if receipt and now() - receipt.at < SHOWN_FOR else None


def _current(snapshot: Snapshot, key_hash: str) -> tuple[Key, Connection] | None:
    key = snapshot.key(key_hash)
    connection = key and snapshot.connection(key.tenant.id, key.connection_name)
    return (key, connection) if key and connection and not key.expires else None


def derived(cookie: str, salt: str) -> str:
    digest = derived_bytes(cookie, f"key {salt}")
    return "aps_" + base64.urlsafe_b64encode(digest).decode().rstrip("=")


def derived_bytes(cookie: str, purpose: str) -> bytes:
    return hmac.digest(cookie.encode(errors="replace"), purpose.encode(), "sha256")
