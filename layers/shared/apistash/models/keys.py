"""Keys: how one is made, and the hash that stands for it everywhere else."""

import base64
import hashlib
import secrets
from typing import Literal, NamedTuple


class Credential(NamedTuple):
    """What a request presents: a key, or a browser's session. Only its hash is kept."""

    hash: str
    kind: Literal["key", "session"] = "key"
    # The account in the address that it was presented at, if that is /o/ACCOUNT/mcp.
    account: str = ""

    def __repr__(self) -> str:
        return f"Credential(kind={self.kind!r})"  # without the hash


def new_key() -> str:
    return "aps_" + secrets.token_urlsafe(32)


def hash_key(key: str) -> str:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def signing_secret_of(random: bytes) -> str:
    """A webhook's, as Standard Webhooks writes one."""
    return "whsec_" + base64.b64encode(random).decode()


def fingerprint_of(signing_secret: str) -> str:
    return hash_key(signing_secret)[:12]
