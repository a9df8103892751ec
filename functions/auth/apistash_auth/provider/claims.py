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
class Listed:
    """The groups that a token lists."""

    # The claim that held them. Empty if the token left it out.
    claim: str
    names: frozenset[str]


@dataclass(frozen=True)
class Vouched:
    identity: str
    # Empty if the provider gave none that is well formed.
    email: str
    verified: bool
    # The address is good enough for a member that the provider itself made, by SCIM.
    verified_if_provisioned: bool
    # The name that SCIM knows the person by, where only the company's admins can choose it.
    login: str
    # None if no team depends on them, or the list was too long for the token.
    groups: Listed | None


def vouched(settings: Settings, claims: Claims) -> Vouched:
    identity = identity_in(settings, claims)
    if settings.issuer == GOOGLE and str(claims.get("hd")).lower() not in settings.domains:
        raise Refusal("permission_denied", "Sign in with your company's Google account.")
    own_tenant = is_single_tenant(settings.issuer)
    if is_entra(settings.issuer):
        verified = own_tenant and (settings.trust_email or _is_true(claims.get("xms_edov")))
    else:
        verified = settings.trust_email or _is_true(claims.get("email_verified"))
    # A guest's login name is chosen by whoever runs the guest's own directory.
    at_home = own_tenant and _tenant(str(claims.get("idp", settings.issuer))) == _tenant(
        settings.issuer
    )
    login = _address(claims.get("preferred_username")) if at_home else ""
    email = _address(claims.get("email"))
    return Vouched(identity, email, verified, own_tenant, login, groups(settings, claims))


def identity_in(settings: Settings, claims: Claims) -> str:
    if not (isinstance(subject := claims["sub"], str) and 0 < len(subject) <= 255):
        raise Refusal("permission_denied", "The provider's ID token names nobody.")
    return f"{settings.issuer} {subject}"


def groups_claims(settings: Settings) -> list[str]:
    return [settings.groups_claim] if settings.groups_claim else ["groups", "cognito:groups"]


def groups(settings: Settings, claims: Claims) -> Listed | None:
    if not settings.groups:
        return None
    for claim in groups_claims(settings):
        if isinstance(given := claims.get(claim), str | list):
            return Listed(claim, frozenset([given] if isinstance(given, str) else map(str, given)))
    # Entra ID has these two ways to say that the list is too long.
    elsewhere = claims.get("_claim_names")
    moved = isinstance(elsewhere, dict) and elsewhere.keys() & set(groups_claims(settings))
    return None if moved or claims.get("hasgroups") else Listed("", frozenset())


def issuers(settings: Settings) -> list[str]:
    """What an ID token's `iss` may be. Google documents a second spelling."""
    return [settings.issuer, *(["accounts.google.com"] if settings.issuer == GOOGLE else [])]


def is_entra(issuer: str) -> bool:
    return _ENTRA.fullmatch(issuer) is not None


def is_single_tenant(issuer: str) -> bool:
    """Whether this is the issuer of one company's Entra ID."""
    tenant = _tenant(issuer)
    return _TENANT_ID.fullmatch(tenant) is not None and tenant != _CONSUMERS


def needs_no_offline_scope(settings: Settings) -> bool:
    """Google and Cognito give refresh tokens, though neither has the scope `offline_access`."""
    return settings.issuer == GOOGLE or settings.issuer.startswith("https://cognito-idp.")


def needs_user_info(settings: Settings, claims: Claims) -> bool:
    """Okta and others keep the ID token thin. Entra ID's endpoint would add nothing."""
    listed = groups(settings, claims)
    lacks_groups = listed is not None and not listed.claim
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


def _tenant(issuer: str) -> str:
    found = _ENTRA.fullmatch(issuer)
    return found[1] if found else ""


def _address(given: object) -> str:
    """The e-mail address in lower case, or an empty text if it is malformed."""
    address = given.lower() if isinstance(given, str) else ""
    # Lower-casing can turn another script's letter into an ASCII one, and so into somebody else.
    if address.isascii() != str(given).isascii() or len(address.encode(errors="replace")) > 254:
        return ""
    return address if re.fullmatch(EMAIL, address) else ""


def _is_true(value: object) -> bool:
    return value in (True, "true", "True", "1")  # Cognito and Entra ID may send a string
