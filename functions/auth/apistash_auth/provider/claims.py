"""What a provider's claims are taken to prove. Providers differ: see docs/sign-in.md. Pure."""

import re
from dataclasses import dataclass
from typing import Any

from apistash.models.errors import Refusal
from apistash.models.fields import EMAIL
from apistash.models.records.sign_in import Settings

Claims = dict[str, Any]

GOOGLE = "https://accounts.google.com"
_ENTRA = re.compile(
    r"https://(?:login\.microsoftonline\.(?:com|us)|login\.partner\.microsoftonline\.cn"
    r"|sts\.windows\.net)/([^/]*)(?:/.*)?"
)
_TENANT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The tenant that holds everybody's personal Microsoft account.
_CONSUMERS = "9188040d-6c67-4c5b-b112-36a304b66dad"


@dataclass(frozen=True)
class Vouched:
    identity: str
    # Empty if the provider gave none that is well formed.
    email: str
    verified: bool
    # The address is good enough for a member that the provider itself made, by SCIM.
    verified_if_provisioned: bool
    # None if the list was left out, which changes no team.
    groups: frozenset[str] | None


def vouched(settings: Settings, claims: Claims) -> Vouched:
    subject, email = claims["sub"], claims.get("email")
    if not (isinstance(subject, str) and 0 < len(subject) <= 255):
        raise Refusal("permission_denied", "The provider's ID token names nobody.")
    if settings.issuer == GOOGLE and str(claims.get("hd")).lower() not in settings.domains:
        raise Refusal("permission_denied", "Sign in with your company's Google account.")
    # Lower-casing can turn another script's letter into an ASCII one, and so into somebody else.
    address = email.lower() if isinstance(email, str) else ""
    if address.isascii() != str(email).isascii() or not _is_address(address):
        address = ""
    own_tenant = is_single_tenant(settings.issuer)
    if is_entra(settings.issuer):
        verified = own_tenant and _is_true(claims.get("xms_edov"))
    else:
        verified = _is_true(claims.get("email_verified"))
    identity = f"{settings.issuer} {subject}"
    return Vouched(identity, address, verified, own_tenant, _groups(settings, claims))


def issuers(settings: Settings) -> list[str]:
    """What an ID token's `iss` may be. Google documents a second spelling."""
    return [settings.issuer, *(["accounts.google.com"] if settings.issuer == GOOGLE else [])]


def is_entra(issuer: str) -> bool:
    return _ENTRA.fullmatch(issuer) is not None


def is_single_tenant(issuer: str) -> bool:
    """Whether this is the issuer of one company's Entra ID."""
    found = _ENTRA.fullmatch(issuer)
    return bool(found and _TENANT_ID.fullmatch(found[1]) and found[1] != _CONSUMERS)


def needs_user_info(settings: Settings, claims: Claims) -> bool:
    """Okta and others keep the ID token thin. Entra ID's endpoint would add nothing."""
    lacks_groups = bool(settings.groups) and _groups(settings, claims) is None
    lacking = lacks_groups or not {"email", "email_verified"} <= claims.keys()
    return lacking and not is_entra(settings.issuer)


def merged(claims: Claims, user_info: Claims) -> Claims:
    """The ID token's claims, and the rest. An address and its verdict come from one place."""
    if not user_info:
        return claims
    if user_info.get("sub") != claims["sub"]:
        raise Refusal("permission_denied", "The provider's answers name two different people.")
    source = claims if {"email", "email_verified"} <= claims.keys() else user_info
    return user_info | claims | {name: source.get(name) for name in ("email", "email_verified")}


def _is_address(text: str) -> bool:
    return len(text.encode(errors="replace")) <= 254 and re.fullmatch(EMAIL, text) is not None


def _is_true(value: object) -> bool:
    return value is True or value == "true"  # Cognito's is a string


def _groups(settings: Settings, claims: Claims) -> frozenset[str] | None:
    names = [settings.groups_claim] if settings.groups_claim else ["groups", "cognito:groups"]
    given = next((claims[name] for name in names if name in claims), None)
    if isinstance(given, str):
        return frozenset([given])
    return frozenset(map(str, given)) if isinstance(given, list) else None
