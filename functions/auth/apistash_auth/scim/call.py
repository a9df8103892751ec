"""One SCIM request whose token has been checked."""

import hmac
from dataclasses import dataclass
from typing import Any, Self

from scim2_models import InvalidSyntaxException, PayloadTooLargeException, UnauthorizedException

from apistash.models.errors import restore_unfinished
from apistash.services.author import Author
from apistash.store.store import Store
from apistash.transport.gateway import Unreadable
from apistash_auth.site import Site

# The name in the audit log. No Connection's name has brackets.
ACTOR = "(scim)"


@dataclass(frozen=True)
class Call:
    site: Site
    author: Author
    # On the monotonic clock. Work that is not done by then is left for the provider's next try.
    deadline: float

    @classmethod
    def authenticated(cls, site: Site, deadline: float) -> Self:
        """Checks the bearer token. Writes check the account again, in case the token is revoked."""
        account, restore = site.store.read(lambda s: (s.account(site.slug), s.restore()))
        if not (account and hmac.compare_digest(account.scim_hash, site.request.key_hash)):
            raise UnauthorizedException(
                detail="Send the token from `apistash sign-in scim-token` as a bearer token."
            )
        if restore:
            raise restore_unfinished()
        return cls(site, Author(site.store, account, ACTOR, ()), deadline)

    @property
    def store(self) -> Store:
        return self.site.store

    @property
    def account(self) -> str:
        return self.author.account_id

    def url(self, *segments: str) -> str:
        return "/".join((self.site.issuer, "scim/v2", *segments))

    def body(self, most_bytes: int) -> dict[str, Any]:
        try:
            if len(self.site.request.body()) > most_bytes:
                raise PayloadTooLargeException(detail=f"The body is over {most_bytes:,} bytes.")
            body = self.site.request.json()
        except Unreadable as error:
            raise InvalidSyntaxException(detail=str(error)) from None
        if not isinstance(body, dict):
            raise InvalidSyntaxException(detail="The body must be a JSON object.")
        return body
