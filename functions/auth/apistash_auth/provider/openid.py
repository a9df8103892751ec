"""OpenID Connect's code flow: discovery, the request, and checking what comes back."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from apistash.models.errors import Refusal
from apistash.models.records.sign_in import CLIENT_SECRET, Settings
from apistash.store.cache import MIB, Cache
from apistash.transport.outbound.send import Reply
from apistash_auth.fetch import fetch, fetch_json, json_of, may_use
from apistash_auth.provider import claims
from apistash_auth.provider.claims import Vouched
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import derived

DISCOVERY_SECONDS = 300
CLOCK_LEEWAY_SECONDS = 120
# Never "none", and never one that is keyed by the client's secret.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]

_discovered: Cache[str, tuple[float, dict[str, Any]]] = Cache(4 * MIB)
_remembering = threading.Lock()  # the local server's instances share this module
_NEEDED = ("authorization_endpoint", "token_endpoint", "jwks_uri")


@dataclass(frozen=True)
class Attempt:
    """One try at signing in. It holds only for the provider and the account that it began with."""

    secret: str = field(repr=False)
    provider: str
    account: str

    def _derived(self, purpose: str) -> str:
        return derived(self.secret, f"{purpose} {self.account} {self.provider}")

    state = property(lambda self: self._derived("state"))
    nonce = property(lambda self: self._derived("nonce"))
    verifier = property(lambda self: self._derived("verifier"))


@dataclass(frozen=True)
class Provider:
    site: Site
    settings: Settings
    metadata: dict[str, Any]

    @classmethod
    def of(cls, site: Site, realm: Realm) -> Self:
        """Discovery is remembered for a while, so that strangers cause few requests to it."""
        issuer = realm.settings.issuer
        with _remembering:
            known = _discovered.get(issuer)
        if known is None or time.monotonic() > known[0]:
            with _blaming_provider():
                known = time.monotonic() + DISCOVERY_SECONDS, discover(site, issuer)
            with _remembering:
                _discovered.put(issuer, known, 10 * len(str(known)))
        return cls(site, realm.settings, known[1])

    @property
    def callback(self) -> str:
        return f"{self.site.issuer}/callback"

    def authorization_url(self, attempt: Attempt, **more: str) -> str:
        # Okta sends groups only for this scope. Entra ID, Google and Cognito refuse it.
        by_scope = self.settings.groups and "groups" in self.offers("scopes")
        scopes = ["openid", "email", "profile", *self.settings.scopes, *["groups"] * bool(by_scope)]
        return prepare_grant_uri(
            self.metadata["authorization_endpoint"],
            self.settings.client_id,
            "code",
            self.callback,
            list(dict.fromkeys(scopes)),
            attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
            **more,
        )

    def offers(self, what: str) -> list[object]:
        listed = self.metadata.get(f"{what}_supported")
        return listed if isinstance(listed, list) else []

    def redeem(self, attempt: Attempt, code: str, issuer: str) -> Vouched:
        """Exchanges the code. The provider's tokens are used here, and then forgotten."""
        promised = self.metadata.get("authorization_response_iss_parameter_supported")
        if not code or (issuer != self.settings.issuer and (issuer or promised)):
            raise Refusal("permission_denied", "That answer is not from your company's provider.")
        with _blaming_provider():
            reply = self.exchange(code, attempt.verifier)
            if reply.status != 200 or not isinstance(
                (tokens := json_of(reply)).get("id_token"), str
            ):
                raise Refusal("upstream_error", f"It gave no ID token ({error_in(reply)}).")
            # Fetched each time, so that a new key is known and a withdrawn one is not.
            identity = self._checked(tokens, self.keys(), attempt)
            if claims.needs_user_info(self.settings, identity):
                identity = claims.merged(identity, self._user_info(tokens))
        return claims.vouched(self.settings, identity)

    def exchange(self, code: str, verifier: str) -> Reply:
        secret, methods = self.secret(), self.offers("token_endpoint_auth_methods")
        posted = "client_secret_post" in methods and "client_secret_basic" not in methods
        method = "client_secret_post" if posted else "client_secret_basic"
        body = prepare_token_request(
            "authorization_code", redirect_uri=self.callback, code=code, code_verifier=verifier
        )
        headers = {"content-type": "application/x-www-form-urlencoded"}
        auth = ClientAuth(self.settings.client_id, secret, method if secret else "none")
        address, signed, body = auth.prepare("POST", self.metadata["token_endpoint"], headers, body)
        return fetch(self.site, address, dict(signed), body)

    def secret(self) -> str | None:
        store, account = self.site.store, self.settings.account
        record = store.read(lambda snapshot: snapshot.secret(account, CLIENT_SECRET))
        bound = record is not None and record.host == self.settings.provider
        return store.vault.get(account, record.id) if record and bound else None

    def keys(self) -> KeySet:
        published: Any = fetch_json(self.site, self.metadata["jwks_uri"])
        try:
            return KeySet.import_key_set(published)
        except (JoseError, ValueError, KeyError, TypeError, AttributeError):
            raise Refusal("upstream_error", "Its signing keys cannot be read.") from None

    def _checked(self, tokens: dict[str, Any], keys: KeySet, attempt: Attempt) -> dict[str, Any]:
        expected = {
            "nonce": attempt.nonce,
            "client_id": self.settings.client_id,
            "access_token": tokens.get("access_token"),
        }
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        try:
            token = jwt.decode(tokens["id_token"], keys, registry=registry)
            issuers: Any = {"iss": {"essential": True, "values": claims.issuers(self.settings)}}
            checked = CodeIDToken(token.claims, token.header, issuers, expected)
            checked.validate(leeway=CLOCK_LEEWAY_SECONDS)
        except (JoseError, ValueError, TypeError) as error:
            wrong = f"'{error.claim}'" if isinstance(error, ClaimError) else "signature"
            cause = f"The provider's ID token was refused, because of its {wrong}."
            raise Refusal("permission_denied", cause) from None
        return dict(checked)

    def _user_info(self, tokens: dict[str, Any]) -> dict[str, Any]:
        if not (address := self.metadata.get("userinfo_endpoint")):
            return {}
        bearer = {"authorization": f"Bearer {tokens.get('access_token')}"}
        return fetch_json(self.site, address, bearer)


def discover(site: Site, issuer: str) -> dict[str, Any]:
    metadata = fetch_json(site, f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    if (named := metadata.get("issuer")) != issuer:
        raise Refusal("upstream_error", f"It calls itself {str(named)[:200]}, not {issuer}.")
    for name in _NEEDED:
        if not may_use(site, str(metadata.get(name))):
            raise Refusal("upstream_error", f"Its metadata has no {name} that uses HTTPS.")
    return metadata


def error_in(reply: Reply) -> str:
    """Only OAuth's error code, since a description could quote the request."""
    error = str(json_of(reply).get("error", ""))
    return error if re.fullmatch("[a-z_]{1,64}", error) else f"HTTP {reply.status}"


@contextmanager
def _blaming_provider() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "upstream_error":
            raise
        raise Refusal(
            refusal.code,
            f"Your company's sign-in provider is not working. {refusal.message} Whatever is signed "
            "in already goes on working. Try again. An admin can run `apistash sign-in check`.",
        ) from None
