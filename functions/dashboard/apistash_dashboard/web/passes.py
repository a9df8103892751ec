"""Passes: the single-use link and the session, each of which stands in for a key in a browser."""

import hmac
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Literal

from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.keys import Credential, hash_key
from apistash.models.records.core import Pass, now
from apistash.operations import ops
from apistash.services.api.dispatch import ask
from apistash.services.people.models.accounts import Identity
from apistash.store.failures import Stale
from apistash.store.store import Store

Kind = Literal["link", "session"]

LIFETIME: dict[Kind, timedelta] = {"link": timedelta(minutes=2), "session": timedelta(hours=4)}


def session(secret: str) -> Credential:
    return Credential(hash_key(secret), "session")


def identify(store: Store, key_hash: str) -> Identity:
    return visitor(store, Credential(key_hash))


def visitor(store: Store, credential: Credential) -> Identity:
    """Says who is visiting, and refuses anybody who may not use the dashboard."""
    identity = ask(store, credential, ops.whoami())
    if identity.role == "connection":
        raise Refusal("permission_denied", "The dashboard needs an admin or operator key.")
    return identity


def issue(store: Store, kind: Kind, key_hash: str, spending: Pass | None = None) -> str:
    """Returns the pass's secret. Only its hash is stored."""
    if identify(store, key_hash).login and not spending:
        # An agent can use the command's token, and must not pass for a person in a browser.
        raise Refusal("permission_denied", "That is a sign-in's token. Sign in with your account.")
    secret = secrets.token_urlsafe(32)
    transaction = store.transaction()
    transaction.put(
        Pass(hash=hash_key(secret), kind=kind, key_hash=key_hash, expires=now() + LIFETIME[kind])
    )
    if spending:
        transaction.delete(spending)
    transaction.commit(None)
    return secret


def find(store: Store, kind: Kind, secret: str) -> Pass | None:
    found = store.read(lambda snapshot: snapshot.browser_pass(hash_key(secret))) if secret else None
    live = found and found.kind == kind and not rules.expired(found.expires, now())
    return found if live else None


def redeem(store: Store, secret: str) -> str | None:
    """Exchanges a link for a session. Of two who try at once, one gets it."""
    with suppress(Stale, Refusal):
        if link := find(store, "link", secret):
            return issue(store, "session", link.key_hash, spending=link)
    return None


def end(store: Store, secret: str) -> None:
    if found := find(store, "session", secret):
        transaction = store.transaction()
        transaction.delete(found)
        with suppress(Stale):
            transaction.commit(None)


def form_token(secret: str) -> str:
    """Proves that a form came from this session's own page, and tells nothing of the secret."""
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()
