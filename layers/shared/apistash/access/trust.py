"""Which OpenID tokens a Connection's `trust` admits. Pure. See docs/cloud-agents.md."""

from collections.abc import Mapping

from apistash.models.patterns import fits
from apistash.models.records.core import Trust
from apistash.models.trust import as_text


def admits(trust: Trust, claims: Mapping[str, object]) -> bool:
    """Whether these claims fit. Their signature, audience and time are checked elsewhere."""
    subject = claims.get("sub")
    return (
        claims.get("iss") == trust.issuer
        and isinstance(subject, str)
        and fits(subject, trust.subject)
        and all(as_text(claims.get(name)) == value for name, value in trust.claims.items())
    )
