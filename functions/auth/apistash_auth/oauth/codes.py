"""The authorization code grant, with PKCE. A code is stored only once a person has consented."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from authlib.oauth2 import OAuth2Request
from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, InvalidGrantError, grants
from authlib.oauth2.rfc6749.responses import JsonResponse
from authlib.oauth2.rfc7636 import CodeChallenge

from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import Consent, Redeemed, Ticket
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash_auth import begin, families, labels
from apistash_auth.browsers import Person
from apistash_auth.oauth.adapter import require_own_resource, site_of
from apistash_auth.oauth.clients import Client
from apistash_auth.oauth.refresh import token_response
from apistash_auth.seal import seal, unseal
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import first_tokens

CODE_LASTS = timedelta(minutes=5)


@dataclass(frozen=True)
class Code(AuthorizationCodeMixin):
    realm: Realm
    ticket: Ticket
    consent: Consent

    def get_redirect_uri(self) -> str:
        return self.consent.redirect_uri


class S256(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def get_authorization_code_challenge(self, authorization_code: Code) -> str:
        return authorization_code.consent.challenge

    def get_authorization_code_challenge_method(self, authorization_code: Any) -> str:
        return "S256"


class CodeGrant(grants.AuthorizationCodeGrant[Client, Person, Code]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    @property
    def site(self) -> Site:
        return site_of(self.server)

    def validate_requested_scope(self) -> None:
        """Authlib calls this once the redirect is trusted, so that an error goes to the client."""
        require_own_resource(self.site, self.request)

    def save_authorization_code(self, code: str, request: OAuth2Request[Client, Person]) -> None:
        found, now = request.user.found, r.now()
        consent = Consent(
            client_id=request.client.id,
            client_name=request.client.name,
            redirect_uri=request.payload.redirect_uri or "",
            challenge=request.payload.data["code_challenge"],
            issuer=found.family.issuer,
            signed_in=found.family.started if found.family.issuer else now,
            sealed_key=seal(request.user.session_key, code),
            device=labels.browser_of(self.site.request),
        )
        transaction = self.site.store.transaction()
        transaction.overwrite(
            Ticket(
                account=found.realm.id,
                kind="code",
                hash=hash_key(code),
                member=found.held.member,
                made=now,
                expires=now + CODE_LASTS,
                consent=consent,
            )
        )
        transaction.commit(None)

    def query_authorization_code(self, code: str, client: Client) -> Code | None:
        def view(snapshot: Snapshot) -> Code | None:
            realm = self.site.realm_in(snapshot)
            ticket = realm and sign_ins.ticket(snapshot, realm.id, "code", hash_key(code))
            if not (realm and ticket and ticket.consent) or ticket.consent.client_id != client.id:
                return None
            live = not rules.expired(ticket.expires, snapshot.now)
            return Code(realm, ticket, ticket.consent) if live else None

        return self.site.store.read(view)

    def create_token_response(self) -> JsonResponse:
        """Spends the code and stores the tokens in one transaction, and not in Authlib's two."""
        code: Code = self.request.authorization_code
        ticket, consent, site = code.ticket, code.consent, self.site
        if ticket.redeemed:
            self._end_what_it_began(ticket.redeemed)
            raise InvalidGrantError("The code has been used.")
        try:
            begun = begin.prepare(
                site, code.realm, ticket.member, consent.client_id, consent.client_name
            )
        except Refusal:
            raise InvalidGrantError("This person can no longer sign in.") from None
        tokens, now = first_tokens(begun.connection.name), r.now()
        first = tokens.refresh
        redeemed = Redeemed(connection_name=first.connection_name, family=first.family, at=now)
        transaction = site.store.transaction()
        transaction.put(ticket.but(redeemed=redeemed))
        key = unseal(consent.sealed_key, site.sent("code"))
        unconfirmed = consent.issuer and not key
        lasts = families.UNCONFIRMED_LASTS if unconfirmed else families.SIGN_IN_LASTS
        device = labels.cleaned(site.sent("device")) or consent.device
        ends = consent.signed_in + lasts
        begun.commit(transaction, tokens, begin.Origin(device, consent.issuer, key, ends))
        return token_response(consent.client_id, tokens, families.seconds_left(ends, now))

    def _end_what_it_began(self, redeemed: Redeemed) -> None:
        """Ends the sign-in that a reused code began, since the code may have been stolen.

        Only somebody with the PKCE verifier gets this far, so a reuse within the grace is taken for
        a retry.
        """
        if r.now() - redeemed.at > families.GRACE and (
            found := families.find_where(
                self.site, redeemed.connection_name, lambda family: family.hash == redeemed.family
            )
        ):
            families.end(self.site, found, "sign_in.reuse")
