"""Token exchange (RFC 8693): a job gives its platform's OpenID token, and gets a short one of ours.

A token's claims are first read unchecked, only to refuse it or to find the Connections that would
admit it. So the only issuer that is ever asked for keys is one that an admin named.
"""

import time
from contextlib import suppress
from typing import Any

from joserfc import jws
from joserfc.errors import JoseError
from pydantic_core import from_json

from apistash.access.rules import Caller
from apistash.access.trust import admits
from apistash.models.errors import Refusal, restore_unfinished
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.services.author import Author
from apistash.store import sign_ins
from apistash.store.failures import until_settled
from apistash.store.snapshot import Snapshot
from apistash.transport.gateway import Response
from apistash_auth import families, issuers, replies
from apistash_auth.fetch import fetch_json
from apistash_auth.issuers import CLOCK_LEEWAY_SECONDS
from apistash_auth.site import Site
from apistash_auth.tokens import new_secret

GRANT_TYPE = "urn:ietf:params:oauth:grant-type:token-exchange"
_TYPE = "urn:ietf:params:oauth:token-type:"
_ACCESS = f"{_TYPE}access_token"
# A signature that the remembered keys do not fit has them fetched again, but no more often.
KEYS_AGAIN_SECONDS = 20

Claims = dict[str, Any]


def exchange(site: Site) -> Response:
    """Answers a token exchange. A refused token gives `invalid_request`, as the RFC asks."""
    asked = [*site.form.get("audience", ()), *site.form.get("resource", ())]
    if not set(asked) <= {site.issuer, site.resource}:
        return replies.oauth_error("invalid_target", f"Tokens from here are for {site.issuer}.")
    if site.sent("subject_token_type") not in (f"{_TYPE}jwt", f"{_TYPE}id_token"):
        raise _refused(f"subject_token_type must be {_TYPE}jwt or {_TYPE}id_token.")
    if site.sent("actor_token") or site.sent("requested_token_type") not in ("", _ACCESS):
        raise _refused("Only an access token is given here, and only for the subject itself.")
    token = site.sent("subject_token")
    claims = _unchecked_claims(token)
    _require_current(site, claims)
    if not (names := _admitting(site, claims)):
        raise _not_trusted()
    try:
        _require_signed(site, token, claims["iss"])
        if len(names) > 1:
            listed = ", ".join(names[:10])
            raise _refused(
                f"The token fits several Connections: {listed}. Set APISTASH_CONNECTION."
            )
        return until_settled(lambda: _issue(site, names[0], claims))
    except Refusal as refusal:
        if refusal.code not in ("upstream_error", "restore_unfinished"):
            raise
        whose = "The token's issuer is not working. " if refusal.code == "upstream_error" else ""
        return replies.oauth_error("temporarily_unavailable", whose + refusal.message, 503)


def _unchecked_claims(token: str) -> Claims:
    with suppress(JoseError, ValueError, TypeError):
        if isinstance(claims := from_json(jws.extract_compact(token.encode()).payload), dict):
            return claims
    raise _refused("subject_token must be a signed JSON Web Token.")


def _require_current(site: Site, claims: Claims) -> None:
    audience, now = claims.get("aud"), time.time()
    if site.issuer not in (audience if isinstance(audience, list) else [audience]):
        raise _refused(f"The token's audience must be {site.issuer}.")
    ends, starts = claims.get("exp"), claims.get("nbf", 0)
    if not (isinstance(ends, int | float) and ends > now):
        raise _refused("The token has expired. Get a new one from the job's platform.")
    if not (isinstance(starts, int | float) and starts <= now + CLOCK_LEEWAY_SECONDS):
        raise _refused("The token is not valid yet.")


def _admitting(site: Site, claims: Claims) -> list[str]:
    account = site.store.read(lambda snapshot: snapshot.account(site.slug))
    trusting = sign_ins.all_trusting(site.store.lists, account.tenant.id) if account else ()
    names = [each.connection_name for each in trusting if admits(each.trust, claims)]
    return [name for name in names if site.sent("connection") in ("", name)]


def _require_signed(site: Site, token: str, issuer: str) -> None:
    def fetch_keys() -> dict[str, Any]:
        return fetch_json(site, issuers.metadata_of(site, issuer, "jwks_uri")["jwks_uri"])

    for seconds in (issuers.REMEMBERED_SECONDS, KEYS_AGAIN_SECONDS):
        keys = issuers.key_set(issuers.remembered(f"keys of {issuer}", fetch_keys, seconds))
        with suppress(JoseError, ValueError, TypeError):
            issuers.verified(token, keys)
            return
    raise _not_trusted()


def _issue(site: Site, name: str, claims: Claims) -> Response:
    def view(snapshot: Snapshot) -> tuple[r.Account, Caller]:
        if snapshot.restore():
            raise restore_unfinished()
        realm = site.realm_in(snapshot)
        connection = realm and snapshot.connection(realm.id, name)
        if not (realm and connection and connection.trust and admits(connection.trust, claims)):
            raise _not_trusted()
        if (caller := families.caller_for(snapshot, realm, connection)) is None:
            raise _refused(f"The Connection '{name}' has expired, or its member has no access.")
        return realm.account, caller

    account, caller = site.store.read(view)
    connection, token = caller.connection, f"aps_t_{new_secret()}"
    author = Author.of(site.store, account, caller)
    transaction = author.begin()
    key = r.Key(
        hash=hash_key(token),
        tenant=account.tenant,
        connection_id=connection.id,
        connection_name=name,
        expires=r.now() + families.ACCESS_LASTS,
        use="job",
        trust=connection.trust,
    )
    transaction.put(key)
    author.commit(transaction, "connection.exchange", name, connection, subject=claims["sub"][:400])
    seconds = int(families.ACCESS_LASTS.total_seconds())
    answer = {"access_token": token, "token_type": "Bearer", "expires_in": seconds}
    return replies.json(200, answer | {"issued_token_type": _ACCESS})


def _not_trusted() -> Refusal:
    """One refusal for every cause, so that it does not tell whether the account exists."""
    return _refused(
        "No Connection trusts this token. Its issuer, subject, claims and signature must all fit."
    )


def _refused(cause: str) -> Refusal:
    return Refusal("permission_denied", cause)
