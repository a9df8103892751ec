"""Which OpenID tokens a Connection's `trust` admits. Pure. See docs/cloud-agents.md."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from apistash.models.records.core import Trust
from apistash.models.trust import as_text


def admits(trust: Trust, claims: Mapping[str, object]) -> bool:
    """Whether these claims fit. Their signature, audience and time are checked elsewhere."""
    subject = claims.get("sub")
    pattern = trust.subject.replace("[", "[[]").replace("?", "[?]")  # only * is special
    return (
        claims.get("iss") == trust.issuer
        and isinstance(subject, str)
        and fnmatchcase(subject, pattern)
        and all(as_text(claims.get(name)) == value for name, value in trust.claims.items())
    )
