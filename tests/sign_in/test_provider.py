"""Signing in at the company's provider: what is believed, who is let in, and with which teams."""

import json
import threading

import pytest
from joserfc.jwk import OctKey

from apistash.models.errors import Refusal
from apistash.models.records.sign_in import Settings
from apistash_auth.provider import claims
from tests.support.provider import CLIENT_SECRET, key
from tests.support.signing_in import DEV, Browser, Client, query_of
from tests.support.world import refused

thorough = pytest.mark.thorough
NEW = {"sub": "new", "email": "New@Acme.example"}


def teams(world, user=DEV):
    return world.admin("members/get", user=user)["teams"]


def refusal(provider, world, **said):
    """The page that somebody gets who is turned away, and for whom nothing is stored."""
    before, browser = world.items(), Browser(world)
    answer = provider.sign_in(browser, **said)
    assert answer.status_code == 403, said
    assert (browser.signed_in, world.items()) == (False, before)
    return answer.text


def test_a_newcomer_joins_by_domain_and_goes_on_to_the_clients_request(world, provider):
    provider.configure(world, domains=["acme.example"], groups={"eng": "engineering"})
    client = Client(browser := Browser(world))
    back = provider.answer(client.ask().headers["location"], groups=["eng", "other"], **NEW)
    consent = browser.http.get(back, follow_redirects=True)
    assert "new@acme.example" in consent.text
    code = query_of(browser.press(consent, do="allow").headers["location"])["code"]
    assert client.works(client.redeem(code).json()["access_token"])
    assert teams(world, "new@acme.example") == ["engineering"]
    assert not any(client.works(token) for token in provider.issued)
    assert browser.http.get(back).status_code == 400


@thorough
def test_a_wrong_id_token_is_refused(world, provider):
    provider.configure(world)
    for said, named in [
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"iss": "https://other.example"}, "iss"),
        ({"aud": "another"}, "aud"),
        ({"aud": ["apistash", "another"], "azp": "another"}, "azp"),
        ({"exp": 1_000_000}, "exp"),
        ({"sub": None}, "sub"),
        ({"signed_with": key("unpublished")}, "signature"),
        ({"signed_with": OctKey.import_key(CLIENT_SECRET * 2), "algorithm": "HS256"}, "signature"),
    ]:
        assert named in refusal(provider, world, **said)
    assert provider.sign_in(Browser(world)).status_code == 303


@thorough
def test_an_answer_counts_only_with_its_state_browser_and_issuer(world, provider):
    provider.configure(world)
    browser = Browser(world)
    back = provider.answer(browser.http.get("/o/example/login").headers["location"])
    assert Browser(world).http.get(back).status_code == 400
    assert browser.http.get(back[:-4]).status_code == 400
    assert browser.http.get(f"{back}&iss=https://other.example").status_code == 403
    assert "access_denied" in browser.http.get(f"{back}&error=access_denied").text
    assert "/token" not in provider.seen
    assert browser.http.get(f"{back}&iss={provider.issuer}").status_code == 303


@thorough
def test_two_tabs_can_sign_in_at_once_and_abandoned_attempts_do_not_pile_up(world, provider):
    provider.configure(world)
    browser = Browser(world)
    for _ in range(13):
        first = browser.http.get("/o/example/login").headers["location"]
    assert len(browser.http.cookies) <= 4
    provider.sign_in(browser)
    assert browser.http.get(provider.answer(first)).status_code == 303


def test_an_unverified_address_claims_nobody(world, provider):
    provider.configure(world, domains=["acme.example"])
    for said in (
        {"email_verified": False},
        {"email_verified": "false"},
        NEW | {"email_verified": 0},
    ):
        assert "has not verified" in refusal(provider, world, **said)
    provider.user_info = {"sub": "dev", "email": "else@acme.example", "email_verified": False}
    assert "has not verified" in refusal(provider, world, email_verified=None)
    provider.user_info = {"sub": "another", "email": DEV, "email_verified": True}
    assert "two different people" in refusal(provider, world, email_verified=None)
    provider.user_info["sub"] = "dev"
    assert provider.sign_in(Browser(world), email_verified=None).status_code == 303


@thorough
def test_a_member_is_bound_to_the_first_subject_until_an_admin_unbinds_them(world, provider):
    provider.configure(world)
    provider.sign_in(Browser(world))
    assert "another of the provider" in refusal(provider, world, sub="successor")
    provider.sign_in(renamed := Browser(world), email="married@example.com", email_verified=False)
    assert DEV in renamed.home().text
    world.admin("members/unbind", user=DEV)
    assert provider.sign_in(Browser(world), sub="successor").status_code == 303
    assert "another of the provider" in refusal(provider, world)


@thorough
def test_outsiders_the_removed_and_the_suspended_stay_out(world, provider):
    provider.configure(world, domains=["acme.example"])
    for email in ("a@other.example", "a@sub.acme.example", "a@acme.example.other.example"):
        assert "not a member" in refusal(provider, world, sub="a", email=email)
    provider.sign_in(Browser(world), **NEW)
    world.admin("members/suspend", user=NEW["email"], suspended=True)
    assert "is suspended" in refusal(provider, world, **NEW)
    world.admin("members/delete", user=NEW["email"])
    for said in (NEW, NEW | {"sub": "again"}, NEW | {"email": "alias@acme.example"}):
        assert "not a member" in refusal(provider, world, **said)
    world.admin("members/put", user=NEW["email"])
    assert provider.sign_in(Browser(world), **NEW).status_code == 303


@thorough
def test_groups_set_only_the_mapped_teams_and_a_list_that_never_came_sets_none(world, provider):
    for name in ("web", "data"):
        world.admin("teams/put", name=name)
    provider.configure(world, groups={"eng-web": "web", "design": "web", "eng-data": "data"})
    others = teams(world)
    world.admin("members/update", user=DEV, join=["data"])
    for groups, mapped in (
        (None, ["data"]),
        (["design"], ["web"]),
        (None, []),
        ("eng-data", ["data"]),
        ([], []),
    ):
        provider.sign_in(Browser(world), groups=groups)
        assert teams(world) == sorted(others + mapped)
    provider.user_info["groups"] = ["eng-web"]
    provider.sign_in(Browser(world))
    assert "web" in teams(world)


@thorough
def test_after_30_days_the_person_goes_back_to_the_provider(world, provider, later):
    provider.configure(world)
    provider.sign_in(browser := Browser(world))
    client = Client(browser).sign_in()
    later(days=29, hours=23, minutes=30)
    assert client.refresh().json()["expires_in"] <= 1800
    later(minutes=30)
    assert (client.works(), client.refresh().status_code) == (False, 400)
    assert client.ask().headers["location"].startswith(provider.base)


@thorough
def test_a_provider_that_is_down_or_slow_gives_a_clear_page_and_ends_nothing(world, provider):
    provider.configure(world)
    provider.sign_in(browser := Browser(world))
    client, over = Client(browser).sign_in(), threading.Event()
    for path, fault, told in [
        ("/token", lambda handler: handler.reply(503, "down"), "HTTP 503"),
        ("/keys", lambda handler: handler.reply(200, {"keys": 1}), "keys cannot be read"),
        ("/keys", lambda handler: None, "broke off"),
        ("/token", lambda handler: over.wait(20), "did not answer within 5 s"),
    ]:
        provider.broken = {path: fault}
        page = provider.sign_in(Browser(world))
        assert (page.status_code, told in page.text, "not working" in page.text) == (
            502,
            True,
            True,
        )
    over.set()
    asked = len(provider.seen)
    assert (client.refresh().status_code, client.works()) == (200, True)
    assert Client(browser, name="Another").sign_in().works()
    assert len(provider.seen) == asked


@thorough
def test_a_deployed_server_reaches_no_provider_on_its_own_machine(world, provider):
    provider.configure(world)
    page = Browser(world).http.get("/o/example/login", headers={"x-forwarded-proto": "https"})
    assert (page.status_code, provider.seen) == (502, [])
    assert Browser(world).http.get("/o/example/login").status_code == 303


@thorough
def test_the_secret_is_kept_for_one_provider_and_from_custom_tools(world, provider):
    provider.configure(world)
    assert world.admin("sign_in/get")["has_secret"]
    assert world.admin("secrets/list")["items"] == []
    [name] = world.stack.parameter_store.values
    assert name.rpartition("/")[2].startswith("sign-in-")
    world.admin("sign_in/put", sign_in={"issuer": "https://other.example", "client_id": "apistash"})
    world.admin("sweep", account=None)
    assert not world.admin("sign_in/get")["has_secret"]
    assert world.stack.parameter_store.values == {}
    with refused("invalid_params"):
        world.admin("members/invite", user=DEV)


@thorough
def test_no_secret_reaches_a_log_a_table_or_a_backup(world, provider, cli, logs, tmp_path):
    link = world.admin("members/invite", user=DEV)["path"]
    Browser(world).http.get(link)
    provider.configure(world)
    provider.sign_in(browser := Browser(world))
    code = (client := Client(browser, "apistash")).code()
    client.tokens = first = client.redeem(code).json()
    second = client.refresh().json()
    secrets = [CLIENT_SECRET, code, client.verifier, link.partition("=")[2], *provider.issued]
    secrets += [t[f"{use}_token"] for t in (first, second) for use in ("access", "agent")]
    for token in (first["refresh_token"], second["refresh_token"], *browser.http.cookies.values()):
        secrets += token.split("~")[1:]
    logged = logs()
    cli("backup", tmp_path / "backup")
    written = logged + json.dumps(world.items(), default=str) + (tmp_path / "backup").read_text()
    assert all(
        expected in written for expected in ('"/callback"', "sign_in.start", provider.issuer)
    )
    assert [secret for secret in secrets if secret in written] == []


@thorough
def test_a_restore_keeps_settings_and_bindings_and_no_sign_in(
    world, empty, provider, cli, relay, tmp_path
):
    provider.configure(world, groups={"eng": "engineering"})
    provider.sign_in(browser := Browser(world))
    token = Client(browser).sign_in().access
    cli("backup", tmp_path / "backup")
    relay.stack = empty.stack
    cli("restore", tmp_path / "backup", APISTASH_KEY=empty.operator_key)
    assert empty.admin("sign_in/get") == world.admin("sign_in/get") | {"has_secret": False}
    assert not Client(Browser(empty)).works(token)
    empty.admin("sign_in/set_secret", value=CLIENT_SECRET)
    provider.sign_in(renamed := Browser(empty), email="married@example.com")
    assert DEV in renamed.home().text


TENANT = "https://login.microsoftonline.com/0b1c2d3e-0000-4000-8000-123456789abc/v2.0"
PERSONAL = "https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0"
COGNITO = "https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_a"


def vouched(issuer, trust_email=False, **said):
    settings = Settings(
        account="a", issuer=issuer, domains=["acme.example"], trust_email=trust_email
    )
    settings = settings.but(groups={"a": 0})
    return claims.vouched(settings, {"sub": "a", "email": "a@acme.example"} | said)


@pytest.mark.parametrize(
    ("issuer", "said", "verified", "if_provisioned"),
    [
        (TENANT, {"xms_edov": True}, True, True),
        (TENANT, {"email_verified": True}, False, True),
        (TENANT, {"xms_edov": "0"}, False, True),
        (TENANT, {"trust_email": True}, True, True),
        (PERSONAL, {"xms_edov": True}, False, False),
        (PERSONAL, {"trust_email": True}, False, False),
        ("https://login.microsoftonline.com/common/v2.0", {"xms_edov": True}, False, False),
        ("https://acme.okta.com", {"xms_edov": True}, False, False),
        (COGNITO, {"email_verified": "true"}, True, False),
        (claims.GOOGLE, {"email_verified": True, "hd": "acme.example"}, True, False),
    ],
)
def test_what_proves_an_address_depends_on_the_provider(issuer, said, verified, if_provisioned):
    proven = vouched(issuer, **said)
    assert (proven.verified, proven.verified_if_provisioned) == (verified, if_provisioned)


def test_providers_other_particulars():
    for said in ({}, {"hd": "other.example"}):
        with pytest.raises(Refusal, match="company's Google account"):
            vouched(claims.GOOGLE, email_verified=True, **said)
    assert vouched(COGNITO, **{"cognito:groups": ["a"]}).groups.names == {"a"}
    assert vouched(TENANT, _claim_names={"groups": "src1"}).groups is None
    assert vouched(COGNITO, email="\N{KELVIN SIGN}im@acme.example").email == ""


@thorough
def test_a_lead_whom_the_provider_takes_out_of_a_team_no_longer_maintains_it(world, provider):
    provider.configure(world, groups={"eng": "engineering"})
    world.admin("members/update", user="dev@example.com", maintains=["engineering", "legal"])
    for groups in ([], ["eng"]):
        provider.sign_in(Browser(world), groups=groups)
    assert world.admin("members/get", user="dev@example.com")["maintains"] == ["legal"]
