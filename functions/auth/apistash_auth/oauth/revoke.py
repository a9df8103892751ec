"""Token revocation (RFC 7009). Any of a family's tokens ends the whole family."""

from authlib.oauth2 import OAuth2Request
from authlib.oauth2.rfc7009 import RevocationEndpoint

from apistash.models.keys import hash_key
from apistash_auth import families
from apistash_auth.browsers import Person
from apistash_auth.oauth.adapter import site_of
from apistash_auth.oauth.clients import Client
from apistash_auth.oauth.refresh import Presented
from apistash_auth.tokens import RefreshToken


class Revocation(RevocationEndpoint[Client, Person, Presented]):
    CLIENT_AUTH_METHODS = ["none"]

    def query_token(self, token_string: str, token_type_hint: str) -> Presented | None:
        site, hash = site_of(self.server), hash_key(token_string)
        if token_type_hint == "refresh_token":
            found = families.find(site, RefreshToken.parse(token_string))
        elif (key := site.store.read(lambda snapshot: snapshot.key(hash))) and key.use:
            found = families.find_where(
                site, key.connection_name, lambda family: any(k.hash == hash for k in family.keys)
            )
        else:
            found = None
        return Presented(found) if found else None

    def revoke_token(self, token: Presented, request: OAuth2Request[Client, Person]) -> None:
        families.end(site_of(self.server), token.found, "sign_in.end")
