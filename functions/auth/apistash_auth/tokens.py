"""Tokens' shapes, and how each generation of them is derived from the refresh token before it.

Only hashes are stored. Deriving lets two sessions that refresh at once be given the same answer,
so a family never forks. It takes both the spent token and a salt that never leaves the table.
"""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from apistash.models import NAME
from apistash.models.keys import hash_key

_REFRESH = re.compile(rf"aps_r_({NAME})~([\w-]{{43}})~([\w-]{{43}})", re.ASCII)


@dataclass(frozen=True)
class RefreshToken:
    """A refresh token, or a browser's cookie. It names its Connection, to find its record by."""

    connection_name: str
    family_secret: str = field(repr=False)
    secret: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = _REFRESH.fullmatch(text)
        return cls(*found.groups()) if found else None

    @property
    def text(self) -> str:
        return f"aps_r_{self.connection_name}~{self.family_secret}~{self.secret}"

    @property
    def hash(self) -> str:
        return hash_key(self.text)

    @property
    def family(self) -> str:
        return hash_key(self.family_secret)

    def successors(self, salt: str) -> "Tokens":
        refresh, access, agent = (
            derived(self.secret, f"{salt} {use}") for use in ("refresh", "access", "agent")
        )
        following = RefreshToken(self.connection_name, self.family_secret, refresh)
        return Tokens(following, f"aps_t_{access}", f"aps_t_{agent}")


@dataclass(frozen=True)
class Tokens:
    refresh: RefreshToken
    access: str = field(repr=False)
    # Issued only to the apistash command: the same access, without its member's rights.
    agent: str = field(repr=False)


def first_tokens(connection_name: str, seed: str = "") -> Tokens:
    """The first tokens of a new family. The same seed gives the same tokens."""
    seed = seed or new_secret()
    return RefreshToken(connection_name, derived(seed, "family"), seed).successors("first")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def derived(secret: str, purpose: str) -> str:
    """Another secret of the same shape, from which the first cannot be learned."""
    digest = hmac.digest(secret.encode(errors="replace"), purpose.encode(), "sha256")
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
