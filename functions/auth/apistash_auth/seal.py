"""Encrypts a text under a secret that only a token's holder has, so the tables cannot open it."""

from joserfc import jwe
from joserfc.jwk import OctKey

from apistash_auth.tokens import derived

_HEADER = {"alg": "dir", "enc": "A256GCM"}


def seal(text: str, secret: str) -> str:
    """Encrypts the text. An empty text stays empty."""
    return text and jwe.encrypt_compact(_HEADER, text, _key(secret))


def unseal(sealed: str, secret: str) -> str:
    return sealed and (jwe.decrypt_compact(sealed, _key(secret)).plaintext or b"").decode()


def _key(secret: str) -> OctKey:
    return OctKey.import_key({"kty": "oct", "k": derived(secret, "seal")})
