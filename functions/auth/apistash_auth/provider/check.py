"""`apistash sign-in check`: tries the provider's settings from where sign-in runs."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import parse_qs, urlsplit

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.models.keys import Credential
from apistash.models.records.sign_in import BROWSER, Settings
from apistash.operations import ops
from apistash.services.api.dispatch import ask
from apistash.services.people.models.sign_in import SignInView
from apistash.store import sign_ins
from apistash.transport import rest
from apistash.transport.gateway import Response
from apistash.transport.outbound.send import Reply
from apistash.transport.telemetry import Notes
from apistash_auth.fetch import fetch
from apistash_auth.issuers import ALGORITHMS
from apistash_auth.provider import claims, openid
from apistash_auth.provider.openid import Attempt, Provider
from apistash_auth.site import Site
from apistash_auth.tokens import new_secret

Verdict = tuple[Literal["ok", "warning", "error"], str]


class Finding(Model):
    check: str
    result: Literal["ok", "warning", "error"]
    detail: str


class Report(Model):
    address: str
    redirect_uri: str
    findings: list[Finding]


def endpoint(site: Site) -> Response:
    def run(_: object, notes: Notes) -> Report:
        notes.update(tool="auth", page="/check")
        # As the admin API would take it: a client's token works only at /o/ACCOUNT/mcp.
        credential = Credential(site.request.key_hash)
        view = ask(site.store, credential, ops.sign_in.get(account=site.slug))
        realm = site.realm()
        verdicts = _verdicts(site, realm.settings, view) if realm else ()
        findings = [Finding(check=name, result=v[0], detail=v[1]) for name, v in verdicts]
        callback = f"{site.issuer}/callback"
        return Report(address=site.issuer, redirect_uri=callback, findings=findings)

    return rest.answer(site.exchange, run)


def _verdicts(site: Site, settings: Settings, view: SignInView) -> Iterator[tuple[str, Verdict]]:
    for name in view.dangling:
        yield "settings", ("warning", f"{name} was deleted, so its settings have no effect.")
    if not settings.issuer:
        yield "provider", ("ok", "There is none. People sign in by `apistash members invite`.")
        return
    yield from (("settings", verdict) for verdict in _particulars(settings))
    try:
        provider = Provider(site, settings, openid.discover(site, settings.issuer))
    except Refusal as refusal:
        yield "issuer", ("error", refusal.message)
        return
    yield "issuer", ("ok", f"{settings.issuer} answers.")
    checks = {"keys": _keys, "client": _client, "redirect": _redirect, "renewal": _renewal}
    for name, check in checks.items():
        try:
            yield name, check(provider)
        except Refusal as refusal:
            yield name, ("error", refusal.message)


def _particulars(settings: Settings) -> Iterator[Verdict]:
    if settings.issuer == claims.GOOGLE and not settings.domains:
        yield "error", "With Google, `domains` must list your Workspace domain."
    if settings.issuer == claims.GOOGLE and settings.groups:
        yield "warning", "Google's tokens hold no groups, so `groups` changes no team at sign-in."
    if settings.trust_email:
        told = "With trust_email, whoever can choose their address at the provider can be anybody."
        yield "warning", told
    if claims.is_single_tenant(settings.issuer):
        yield "warning", "Entra ID must send the optional claims email and xms_edov, or use SCIM."
    elif claims.is_entra(settings.issuer):
        yield "error", "Use your own tenant's issuer: https://login.microsoftonline.com/ID/v2.0."


def _keys(provider: Provider) -> Verdict:
    offered = provider.offers("id_token_signing_alg_values")
    if offered and not any(each in offered for each in ALGORITHMS):
        return "error", "It must sign ID tokens with RSA or ECDSA."
    return "ok", f"It publishes {len(provider.keys().keys)} signing key(s)."


def _client(provider: Provider) -> Verdict:
    """Redeems a made-up code. A provider that accepts the client then objects to the code."""
    reply = provider.exchange(new_secret(), new_secret())
    error, has_secret = openid.error_in(reply), provider.secret() is not None
    if error == "invalid_grant":
        return "ok", f"It accepts the client ID {'and the secret' if has_secret else 'alone'}."
    if error in ("invalid_client", "unauthorized_client") or reply.status == 401:
        cause = "the client ID or the secret" if has_secret else "the client, which has no secret"
        return "error", f"It refuses {cause}. Check client_id, and run `apistash sign-in secret`."
    return (
        "warning",
        f"It answered a test with {error}, which proves nothing. Try signing in.",
    )


def _redirect(provider: Provider) -> Verdict:
    _, reply, error = _trial(provider)
    if reply.location.startswith(f"{provider.callback}?"):
        if error in ("invalid_scope", "unauthorized_client", "unsupported_response_type"):
            return "error", f"It answers {error}. Allow the code flow, and check `scopes`."
        return "ok", f"It knows {provider.callback}."
    advice = f"Register {provider.callback} as the client's redirect URI."
    if 400 <= reply.status < 500:
        return "error", f"It refuses the request, with HTTP {reply.status}. {advice}"
    return "warning", f"It did not redirect a test request back. {advice}"


def _renewal(provider: Provider) -> Verdict:
    """Checks for refresh tokens, by the latest sign-in or else by what the provider offers."""
    settings = provider.settings
    everybody = sign_ins.all_sign_ins(provider.site.store.lists, settings.account)
    visits = [
        family
        for held in everybody
        if held.client_id == BROWSER
        for family in held.families
        if family.issuer == settings.issuer
    ]
    if latest := max(visits, key=lambda family: family.started, default=None):
        can_ask, known = bool(latest.provider_session), "The latest sign-in brought"
    else:
        offline = openid.OFFLINE in _trial(provider)[0]
        can_ask, known = offline or claims.needs_no_offline_scope(settings), "It seems to give"
    if can_ask:
        return "ok", f"{known} a refresh token, so it is asked about each person twice a day."
    return "warning", (
        f"{known} no refresh token, so it cannot be asked whether a person is still there. "
        "Sign-ins therefore last a day. Allow the client refresh tokens and offline_access."
    )


def _trial(provider: Provider) -> tuple[list[str], Reply, str]:
    """Asks for a sign-in with no page. A provider answers that only to an address that it knows.

    Returns the scopes that a person would be asked for, the reply, and the error in it.
    """
    for choice in range(len(provider.scope_choices)):
        attempt = Attempt(new_secret(), provider.settings.provider, provider.site.slug, choice)
        reply = fetch(provider.site, provider.authorization_url(attempt, prompt="none"))
        error = parse_qs(urlsplit(reply.location).query).get("error", [""])[0]
        if error != "invalid_scope":
            break
    return provider.scope_choices[choice], reply, error
