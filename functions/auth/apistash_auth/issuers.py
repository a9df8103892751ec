"""Any OpenID issuer's metadata and keys, and checking a signature with them."""

import threading
import time
from collections.abc import Callable
from typing import Any

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from apistash.models.errors import Refusal
from apistash.store.cache import MIB, Cache
from apistash_auth.fetch import fetch_json, may_use
from apistash_auth.site import Site

REMEMBERED_SECONDS = 300
CLOCK_LEEWAY_SECONDS = 120
# Never "none", and never one that is keyed by a shared secret.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]

_documents: Cache[str, tuple[float, dict[str, Any]]] = Cache(4 * MIB)
_remembering = threading.Lock()  # the local server's instances share this module


def remembered(
    name: str, fetch: Callable[[], dict[str, Any]], seconds: float = REMEMBERED_SECONDS
) -> dict[str, Any]:
    """Caches a document for some seconds, so that anonymous requests cause few fetches."""
    with _remembering:
        known = _documents.get(name)
    if known is None or time.monotonic() - known[0] > seconds:
        known = time.monotonic(), fetch()
        with _remembering:
            _documents.put(name, known, 10 * len(str(known)))
    return known[1]


def metadata_of(site: Site, issuer: str, *needed: str) -> dict[str, Any]:
    """The issuer's discovery document, which must give these addresses."""
    metadata = fetch_json(site, f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    if (named := metadata.get("issuer")) != issuer:
        raise Refusal("upstream_error", f"It calls itself {str(named)[:200]}, not {issuer}.")
    for name in needed:
        if not may_use(site, str(metadata.get(name))):
            raise Refusal("upstream_error", f"Its metadata has no {name} that uses HTTPS.")
    return metadata


def key_set(published: Any) -> KeySet:
    try:
        return KeySet.import_key_set(published)
    except (JoseError, ValueError, KeyError, TypeError, AttributeError):
        raise Refusal("upstream_error", "Its signing keys cannot be read.") from None


def verified(token: str, keys: KeySet) -> jwt.Token:
    """Checks the signature alone. A key or an address in the token's own header is never used."""
    registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
    return jwt.decode(token, keys, registry=registry)
