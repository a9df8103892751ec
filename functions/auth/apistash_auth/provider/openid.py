"""OpenID Connect's code flow: discovery, the request, and checking what comes back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Self

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet

from apistash.models.errors import Refusal
from apistash.models.records.sign_in import CLIENT_SECRET, Settings
from apistash.transport.outbound.send import Reply
from apistash_auth.fetch import fetch, fetch_json, json_of
from apistash_auth.issuers import CLOCK_LEEWAY_SECONDS, key_set, metadata_of, remembered, verified
from apistash_auth.provider import claims
from apistash_auth.provider.claims import Listed, Vouched
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import derived

OFFLINE = "offline_access"
# The errors of a token endpoint that are about itself or about this server.
_NOT_THE_PERSON = ("invalid_client", "server_error", "temporarily_unavailable", "slow_down")


class ScopeRefused(Exception):
    """The provider lists a scope that it does not give this client, or this person."""


class Withdrawn(Exception):
    """The provider no longer lets this person in with this refresh token."""


@dataclass(frozen=True)
class Attempt:
    """One try at signing in. It holds only for the provider and the account that it began with."""

    secret: str = field(repr=False)
    provider: str
    account: str
    # Its place in `Provider.scope_choices`.
    choice: int = 0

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
        with _blaming_provider():
            return cls(site, realm.settings, remembered(issuer, lambda: discover(site, issuer)))

    @property
    def callback(self) -> str:
        return f"{self.site.issuer}/callback"

    @property
    def scope_choices(self) -> list[list[str]]:
        """What to ask for, and then what to ask for instead each time that a scope is refused.

        Okta sends groups only for the scope `groups`. Keycloak lists the scopes of its whole realm,
        and refuses one that this client lacks.
        """
        needed = ["openid", "email", "profile", *self.settings.scopes]
        useful = [OFFLINE, "groups"] if self.settings.groups else [OFFLINE]
        listed = [each for each in useful if each in self.offers("scopes") and each not in needed]
        sizes = range(len(listed), -1, -1)
        return [[*needed, *some] for size in sizes for some in combinations(listed, size)]

    def authorization_url(self, attempt: Attempt, **more: str) -> str:
        scopes = self.scope_choices[attempt.choice]
        if self.settings.issuer == claims.GOOGLE:  # its own way to ask for a refresh token
            more = {"access_type": "offline", "prompt": "consent"} | more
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

    def redeem(self, attempt: Attempt, code: str, issuer: str) -> tuple[Vouched, str]:
        """Exchanges the code. Returns who signed in, and their refresh token if one will last."""
        promised = self.metadata.get("authorization_response_iss_parameter_supported")
        if not code or (issuer != self.settings.issuer and (issuer or promised)):
            raise Refusal("permission_denied", "That answer is not from your company's provider.")
        with _blaming_provider():
            reply = self.exchange(code, attempt.verifier)
            if error_in(reply) in ("invalid_scope", "not_allowed"):  # the second is Keycloak's
                raise ScopeRefused
            if reply.status != 200 or not isinstance(
                (tokens := json_of(reply)).get("id_token"), str
            ):
                raise Refusal("upstream_error", f"It gave no ID token ({error_in(reply)}).")
            said = self._claims(tokens, attempt.nonce)
        return claims.vouched(self.settings, said), _lasting_refresh_token(tokens)

    def renew(self, refresh_token: str) -> dict[str, Any]:
        """The provider's new tokens. Raises `Withdrawn` only if it objects to the person."""
        reply = self._post(prepare_token_request("refresh_token", refresh_token=refresh_token))
        if reply.status == 200 and "access_token" in (tokens := json_of(reply)):
            return tokens
        error = json_of(reply).get("error")
        if reply.status in (400, 403) and isinstance(error, str) and error not in _NOT_THE_PERSON:
            raise Withdrawn
        raise Refusal("upstream_error", f"It renewed nothing ({error_in(reply)}).")

    def groups_in(self, tokens: dict[str, Any], identity: str) -> Listed | None:
        """The groups in a renewal's answer. None if it does not tell."""
        if not self.settings.groups:
            return None
        whole = isinstance(tokens.get("id_token"), str)  # a renewal need not bring one
        said = self._claims(tokens, None) if whole else self._user_info(tokens)
        if "sub" not in said or claims.identity_in(self.settings, said) != identity:
            return None
        listed = claims.groups(self.settings, said)
        return listed if whole or (listed and listed.claim) else None

    def exchange(self, code: str, verifier: str) -> Reply:
        return self._post(
            prepare_token_request(
                "authorization_code", redirect_uri=self.callback, code=code, code_verifier=verifier
            )
        )

    def _post(self, body: str) -> Reply:
        secret, methods = self.secret(), self.offers("token_endpoint_auth_methods")
        posted = "client_secret_post" in methods and "client_secret_basic" not in methods
        method = "client_secret_post" if posted else "client_secret_basic"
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
        """Fetches the signing keys. They are never cached, so a rotation takes effect at once."""
        return key_set(fetch_json(self.site, self.metadata["jwks_uri"]))

    def _claims(self, tokens: dict[str, Any], nonce: str | None) -> dict[str, Any]:
        said = self._checked(tokens, self.keys(), nonce)
        if claims.needs_user_info(self.settings, said):
            return claims.merged(said, self._user_info(tokens))
        return said

    def _checked(self, tokens: dict[str, Any], keys: KeySet, nonce: str | None) -> dict[str, Any]:
        expected = {
            "nonce": nonce,
            "client_id": self.settings.client_id,
            "access_token": tokens.get("access_token"),
        }
        try:
            token = verified(tokens["id_token"], keys)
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
    return metadata_of(site, issuer, "authorization_endpoint", "token_endpoint", "jwks_uri")


def _lasting_refresh_token(tokens: dict[str, Any]) -> str:
    """The refresh token, unless it lasts under a day, as Keycloak's does without offline access."""
    token, seconds = tokens.get("refresh_token"), tokens.get("refresh_expires_in")
    brief = isinstance(seconds, int) and 0 < seconds < 86_400
    return token if isinstance(token, str) and not brief else ""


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
