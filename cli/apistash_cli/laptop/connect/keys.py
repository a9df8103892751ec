"""Chooses the key that a connected client uses, and makes one where the login's will not do."""

import secrets
from contextlib import suppress
from typing import NamedTuple

from apistash import Json
from apistash.models.keys import hash_key
from apistash.operations import ops
from apistash_cli.remote import logins, new_keys, saved_logins
from apistash_cli.remote.api import Api, Refused, Unconfirmed
from apistash_cli.remote.oauth.saved import split_address
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


class Chosen(NamedTuple):
    # Empty for a login by browser, which needs none.
    key: str
    # Its name among the keys that `connect` has made, if it is one.
    use: str | None = None


class Wanted(NamedTuple):
    """What the command's flags ask of a new key."""

    # The start of the Connection's name.
    label: str
    # The role to assign, as a space and a name, and as it was typed.
    assignment: Json | None = None
    agent: str | None = None
    member: str | None = None
    is_shared: bool = False


def choose(login: logins.Login, identity: Json, address: str, wanted: Wanted, had: Json) -> Chosen:
    """Each assignment gets a Connection of its own, so that no other project's role changes.

    `identity` is the login's, and `had` is what an earlier run chose for this project.
    """
    member = wanted.member and f"for {wanted.member.lower()}"
    special = " ".join(filter(None, [wanted.agent, member, "shared" if wanted.is_shared else ""]))
    made, account = saved_logins.made_keys(), split_address(address)[1]
    uses = [f"{base} {special}".strip() for base in (address, login.url)]
    if special:
        known = [Chosen(made.get(use, ""), use) for use in uses]
    elif login.signed_in:
        return Chosen("")
    elif identity["role"] not in ("operator", "admin"):
        return Chosen(login.connection_key or login.key)
    else:
        uses = [*filter(None, [had.get("use")]), *uses]
        known = [Chosen(login.connection_key or ""), *(Chosen(made.get(u, ""), u) for u in uses)]
    for each in known:
        with suppress(Refused):
            if each.key and Api(login.url, each.key).admin(ops.whoami())["account"] == account:
                return each
    if not special and identity["role"] == "admin":
        return Chosen(login.key)
    use, purpose = f"{address} {special}".strip(), f"connect {account} {special}"
    earlier = next(new_keys.unshown(login.url, [purpose]), None)
    key = earlier.key if earlier else _create(login, identity, account, purpose, wanted)
    logins.save_connected_key(use, key)
    new_keys.forget([key])
    return Chosen(key, use)


def _member_behind(login: logins.Login, identity: Json) -> str | None:
    """`whoami` names a key's member only if the key has that member's rights."""
    if not identity.get("connection"):
        return None
    own = login.api().admin(
        ops.connections.get(account=identity["account"], name=identity["connection"])
    )
    return own.get("user") or own.get("holder")


def _create(login: logins.Login, identity: Json, account: str, purpose: str, wanted: Wanted) -> str:
    settings: Json = {"capabilities": ["agents", "prompts", "resources"], "user": wanted.member}
    if wanted.assignment:
        settings["assignment"] = wanted.assignment
        kind, _, owner = wanted.assignment.get("space", "").partition(":")
        if kind == "team":
            settings["teams"] = [owner]
        elif kind == "user":
            settings["user"] = wanted.member or owner
    if not (settings["user"] or wanted.is_shared):
        settings["holder"] = identity.get("user") or _member_behind(login, identity)
    name, key = f"{wanted.label}-{secrets.token_hex(3)}", new_keys.make(login.url, purpose)
    try:
        login.api().admin(
            ops.connections.create(account=account, name=name, key_hash=hash_key(key), **settings)
        )
    except Failure as failure:
        if not isinstance(failure, Unconfirmed):
            new_keys.forget([key])
        raise
    if holder := settings.get("holder"):
        output.note(f"Created the Connection '{name}'. It stops working when {holder} leaves.")
        return key
    output.note(f"Created the Connection '{name}'.")
    if not (settings["user"] or wanted.is_shared):
        output.warn(
            f"'{name}' belongs to no member, so its key goes on working when its holder leaves. "
            "Pass --member EMAIL to tie it to one, or use --role with each person's own key."
        )
    return key
