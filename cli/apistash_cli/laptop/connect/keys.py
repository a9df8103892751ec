"""Chooses the key that a connected client uses, and makes one where the login's will not do."""

import secrets
from contextlib import suppress
from typing import NamedTuple

from apistash.models.keys import hash_key
from apistash_cli.commands.content.references import located
from apistash_cli.commands.options import open_account
from apistash_cli.remote import logins, new_keys, saved_logins
from apistash_cli.remote.api import Api, Json, Refused, Unconfirmed
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


class Chosen(NamedTuple):
    # Empty for a login by browser, which needs none.
    key: str
    # Its name among the keys that `connect` has made, if it is one.
    use: str | None = None


def choose(
    login: logins.Login, client: str, account: str | None, agent: str | None, member: str | None
) -> Chosen:
    """Each assignment gets a Connection of its own, so that no other project's role changes."""
    special = " ".join(filter(None, [agent, member and f"for {member.lower()}"]))
    if not special and login.signed_in:
        return Chosen("")
    if not special and Api(login.url, login.key).admin("whoami")["role"] != "operator":
        return Chosen(login.connection_key or login.key)
    use = f"{login.url} {special}".strip()
    made = Chosen(saved_logins.made_keys().get(use, ""), use)
    for known in [made] if special else [Chosen(login.connection_key or ""), made]:
        with suppress(Refused):
            if known.key and account in (
                None,
                Api(login.url, known.key).admin("whoami")["account"],
            ):
                return known
    purpose = f"connect {account} {special}"
    earlier = next(new_keys.unshown(login.url, [purpose]), None)
    key = earlier.key if earlier else _create(login.url, purpose, client, account, agent, member)
    logins.save_connected_key(use, key)
    new_keys.forget([key])
    return Chosen(key, use)


def _create(
    url: str, purpose: str, client: str, account: str | None, agent: str | None, member: str | None
) -> str:
    settings: Json = {"capabilities": ["agents", "prompts", "resources"], "user": member}
    if agent:
        settings["assignment"] = located("agents", agent)
        kind, _, owner = settings["assignment"].get("space", "").partition(":")
        if kind == "team":
            settings["teams"] = [owner]
        elif kind == "user":
            settings["user"] = member or owner
    opened, name = open_account(account), f"{client}-{secrets.token_hex(3)}"
    key = new_keys.make(url, purpose)
    try:
        opened.admin("connections/create", name=name, key_hash=hash_key(key), **settings)
    except Failure as failure:
        if not isinstance(failure, Unconfirmed):
            new_keys.forget([key])
        raise
    output.note(f"Created the Connection '{name}'.")
    if not settings["user"]:
        output.warn(
            f"'{name}' belongs to no member, so its key goes on working when its holder leaves. "
            "Pass --member EMAIL to tie it to one, or use --role with each person's own key."
        )
    return key
