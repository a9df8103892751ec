"""What each provider that the docs name really sends: its ID token, its refusals and its SCIM.

The rows were written from these sources, and no provider itself was run:
- Okta: developer.okta.com, the guides to refresh tokens, the groups claim and SCIM 2.0. Its guide
  for integrators says not to rely on `email_verified`, which is false for people from a directory.
- Entra ID: the references for ID token claims and for SCIM endpoints. `xms_edov` as "1" is what
  applications report, and their code allows for.
- Google: its guide to OAuth for web servers, for `access_type` and `prompt`.
- Cognito: its developer guide, on ID tokens and refresh tokens.
- Keycloak: its source, for the errors. Discovery lists the scopes of the whole realm.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.scim import GROUP, USER, id_in, op

ANN = "ann@acme.example"
TENANT = "0b1c2d3e-0000-4000-8000-123456789abc"
GROUP_IDS = {
    "Web": "8aa1a0c0-c4c3-4bc0-b4a5-2ef676900159",
    "Data": "41be7c12-9a55-4d0e-8f3c-6b1d0e5a7c22",
}
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
BASIC = ["openid", "email", "profile"]


def okta_scim(scim):
    """Provisions Ann and her group. Returns a function that deactivates her."""
    assert scim.found("Users", f'userName eq "{ANN}"', startIndex=1, count=100) == []
    emails = [{"primary": True, "value": ANN, "type": "work"}]
    name = {"givenName": "Ann", "familyName": "Lee"}
    ann = scim.user(ANN, name=name, emails=emails, externalId="00u1ann", groups=[], password="p")
    group = scim.group("Web")
    scim.patch(group, op("add", "members", [{"value": id_in(ann), "display": ANN}]))
    return lambda: scim.patch(ann, op("replace", value={"active": False}))


def entra_scim(scim, emails=({"primary": True, "type": "work", "value": "Ann@Acme.example"},)):
    assert scim.found("Users", 'userName eq "Ann@Acme.example"') == []
    ann = scim.user(
        "Ann@Acme.example",
        schemas=[USER, ENTERPRISE],
        externalId="ann",
        active=True,
        emails=list(emails),
        meta={"resourceType": "User"},
        roles=[],
    )
    asked = f'id eq "{id_in(ann)}" and manager eq "boss"'
    assert scim.found("Users", asked, attributes="id") == []
    scim.patch(ann, op("Add", "manager", [{"$ref": "https://a.example/boss", "value": "boss"}]))
    assert scim.found("Groups", 'displayName eq "Web"', excludedAttributes="members") == []
    own = "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"
    group = scim.group("Web", schemas=[GROUP, own], externalId=GROUP_IDS["Web"])
    scim.patch(group, op("Add", "members", [{"$ref": None, "value": id_in(ann)}]))
    return lambda: scim.patch(ann, op("Replace", "active", "False"))


@dataclass(frozen=True)
class Shape:
    issuer: str
    # Ann's ID token, apart from her groups.
    claims: dict
    # What discovery lists, and those of them that it refuses this client.
    scopes: list
    refused_scopes: tuple = ()
    # The claim that lists groups, and how it names one. It is left out when there are none.
    groups_claim: str | None = "groups"
    group: Callable = str
    # The claims that only the UserInfo endpoint gives.
    thin: tuple = ()
    # Whether an authorization request earns a refresh token, and whether using one replaces it.
    offline: Callable = lambda asked: "offline_access" in asked["scope"].split()
    rotates: bool = True
    # What the recipe in docs/sign-in.md adds to `sign_in`.
    settings: dict = field(default_factory=dict)
    scim: Callable | None = None
    # Ann can get in only as a member that SCIM made.
    needs_scim: bool = False


def _okta(verified, **more):
    return Shape(
        "https://acme.okta.com",
        {"sub": "00u1ann", "ver": 1, "amr": ["pwd"], "idp": "00o1acme", "preferred_username": ANN}
        | {"email": ANN, "email_verified": verified},
        [*BASIC, "address", "phone", "offline_access", "groups"],
        thin=("email_verified",),
        rotates=False,
        scim=okta_scim,
        **more,
    )


def _entra(claims, **more):
    usual = {"sub": "AAAAAAAAAAAAAAAAAAAAAIkzqFVr", "oid": "6f1c0d52-1b7e-4a39-9c41-0d2f5e8a7b13"}
    return Shape(
        f"https://login.microsoftonline.com/{TENANT}/v2.0",
        usual | {"tid": TENANT, "ver": "2.0", "preferred_username": "Ann@Acme.example"} | claims,
        [*BASIC, "offline_access"],
        group=GROUP_IDS.get,
        **{"scim": entra_scim} | more,
    )


def _cognito(claims, **more):
    return Shape(
        "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_Acme",
        {"sub": "52b5a4c4-70a1", "token_use": "id", "cognito:username": "ann", "email": ANN}
        | claims,
        [*BASIC, "phone"],
        groups_claim="cognito:groups",
        offline=lambda asked: True,
        rotates=False,
        **more,
    )


def _keycloak(verified, **more):
    return Shape(
        "https://sso.acme.example/realms/acme",
        {"sub": "f:7c1e:ann", "typ": "ID", "azp": "apistash", "preferred_username": "ann"}
        | {"email": ANN, "email_verified": verified},
        [*BASIC, "offline_access", "roles", "web-origins", "groups"],
        refused_scopes=("groups",),
        group="/{}".format,
        **more,
    )


TRUSTING = {"trust_email": True}
SHAPES = {
    "okta": _okta(True),
    "okta, from a directory": _okta(False, settings=TRUSTING),
    "entra": _entra({"email": "Ann@Acme.example", "xms_edov": True}),
    "entra, xms_edov as text": _entra({"email": "Ann@Acme.example", "xms_edov": "1"}),
    "entra, no optional claims": _entra({"email": "Ann@Acme.example"}, needs_scim=True),
    "entra, no mailbox": _entra({}, needs_scim=True, scim=lambda scim: entra_scim(scim, ())),
    "google": Shape(
        "https://accounts.google.com",
        {"sub": "107691503500061507151", "azp": "apistash", "hd": "acme.example"}
        | {"email": ANN, "email_verified": True},
        BASIC,
        groups_claim=None,
        offline=lambda asked: (
            (asked.get("access_type"), asked.get("prompt")) == ("offline", "consent")
        ),
        rotates=False,
    ),
    "cognito": _cognito({"email_verified": True}),
    "cognito, verified as text": _cognito({"email_verified": "true"}),
    "cognito, federated": _cognito({"email_verified": False}, settings=TRUSTING),
    "keycloak": _keycloak(True),
    "keycloak, from LDAP": _keycloak(False, settings=TRUSTING),
}
