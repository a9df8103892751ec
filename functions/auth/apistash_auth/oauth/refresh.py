"""The refresh token grant: a token works until its successor does, and reuse ends its family."""

from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc6749 import InvalidGrantError, TokenMixin, grants
from authlib.oauth2.rfc6749.responses import JsonResponse

from apistash.models.records.core import now
from apistash.models.records.sign_in import COMMAND
from apistash_auth import families
from apistash_auth.browsers import Person
from apistash_auth.families import Found
from apistash_auth.oauth import clients
from apistash_auth.oauth.adapter import site_of
from apistash_auth.oauth.clients import Client
from apistash_auth.provider import sessions
from apistash_auth.tokens import RefreshToken, Tokens


@dataclass(frozen=True)
class Presented(TokenMixin):
    """A token that a client sent, and its family."""

    found: Found
    token: RefreshToken | None = None
    # Some clients send the scopes that they first asked for, though none was granted.
    scope: str | None = None

    def check_client(self, client: Any) -> bool:
        return bool(client.id == self.found.held.client_id)

    def get_scope(self) -> str | None:
        return self.scope


class RefreshGrant(grants.RefreshTokenGrant[Client, Person, Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    def authenticate_refresh_token(self, refresh_token: str) -> Presented | None:
        token = RefreshToken.parse(refresh_token)
        found = families.find(site_of(self.server), token)
        if not (found and clients.is_allowed(found.realm.settings, found.held.client_id)):
            return None
        return Presented(found, token, self.request.payload.scope)

    def create_token_response(self) -> JsonResponse:
        """Spends the token and stores its successors in one transaction."""
        site, presented = site_of(self.server), self.request.refresh_token
        found, token, family = presented.found, presented.token, presented.found.family
        again = families.replay(family, token)
        if not (again or families.renews(family, token)):
            families.end(site, found, "sign_in.reuse")
            raise InvalidGrantError
        if found.caller is None:
            raise InvalidGrantError
        if again:
            seconds = families.seconds_left(family.ends, family.renewed)
            return token_response(found.held.client_id, again, seconds)
        if (ends := sessions.confirm(site, found, token)) is None:
            raise InvalidGrantError("Your company's provider has ended this sign-in.")
        tokens = families.rotate(site, found, found.caller, token, ends)
        return token_response(found.held.client_id, tokens, families.seconds_left(ends, now()))


def token_response(client_id: str, tokens: Tokens, seconds: int) -> JsonResponse:
    answer = {
        "access_token": tokens.access,
        "token_type": "Bearer",
        "expires_in": seconds,
        "refresh_token": tokens.refresh.text,
    }
    return JsonResponse(answer | ({"agent_token": tokens.agent} if client_id == COMMAND else {}))
