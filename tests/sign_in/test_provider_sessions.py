"""Renewal asks the provider again: what its answers and its silence do, and what is kept for it."""

import json

import pytest

from tests.support.signing_in import DEV, Browser, Client, error_of

pytestmark = pytest.mark.thorough


@pytest.fixture
def browser(world, provider):
    provider.configure(world)
    provider.sign_in(browser := Browser(world))
    return browser


def renewal(world):
    findings = world.post("/o/example/check", None, {}).json()["findings"]
    return next((each["result"], each["detail"]) for each in findings if each["check"] == "renewal")


def test_a_refusal_ends_every_client_of_that_visit_at_once(world, provider, browser, later):
    first, second = (Client(browser, name=name).sign_in() for name in "ab")
    later(hours=11, minutes=30)
    second.refresh()
    later(minutes=40)
    provider.disabled = True
    assert second.works()
    assert error_of(first.refresh()) == "invalid_grant"
    assert (second.works(), world.admin("sign_ins/list")["items"]) == (False, [])
    assert world.audit()[0]["action"] == "sign_in.refused"
    provider.disabled = False
    assert error_of(second.refresh()) == "invalid_grant"


def test_a_code_that_was_given_just_before_a_refusal_is_not_renewed(provider, browser, later):
    first, late = Client(browser, name="a").sign_in(), Client(browser, name="b")
    later(hours=11, minutes=58)
    code, provider.disabled = late.code(), True
    later(minutes=3)
    assert error_of(first.refresh()) == "invalid_grant"
    late.tokens = late.redeem(code).json()
    assert (error_of(late.refresh()), late.works()) == ("invalid_grant", False)


def test_clients_share_one_rotating_token_even_when_they_renew_together(
    world, provider, browser, later
):
    first, second = (Client(browser, name=name).sign_in() for name in "ab")
    for nth in (1, 2, 3):
        later(days=1)
        provider.seen.clear()
        with world.wire.before("TransactWriteItems", second.refresh, nth):
            assert first.refresh().status_code == 200
        assert (first.works(), second.works(), provider.seen.count("/token")) == (True, True, 1)


@pytest.mark.parametrize(
    "outage",
    [
        (503, {"error": "temporarily_unavailable"}),
        (429, {"error": "too_many_requests"}),
        (403, "a firewall's page"),
        (401, {"error": "unauthorized_client"}),
        (400, {"error": "invalid_client"}),
        (200, "a captive page"),
    ],
)
def test_an_outage_ends_nothing_and_the_question_is_asked_again(provider, client, later, outage):
    client.sign_in()
    later(days=2)
    provider.broken, provider.disabled = {"/token": lambda handler: handler.reply(*outage)}, True
    assert (client.refresh().status_code, client.works()) == (200, True)
    provider.broken = {}
    later(hours=1)
    assert error_of(client.refresh()) == "invalid_grant"


def test_a_rotated_token_is_kept_even_if_the_rest_of_the_answer_fails(provider, client, later):
    client.sign_in()
    for broken in ({"/keys": lambda handler: handler.reply(503, "down")}, {}):
        provider.broken = broken
        later(days=1)
        assert client.refresh().status_code == 200
    assert provider.seen.count("/token") == 3


def test_an_answer_about_somebody_else_changes_no_team(world, provider, client, later):
    client.sign_in()
    world.admin("teams/put", name="web")
    provider.configure(world, groups={"Web": "web"})
    for subject, joins in (("another", False), ("dev", True)):
        provider.changed = {"sub": subject, "groups": ["Web"]}
        later(days=1)
        assert client.refresh().status_code == 200
        assert ("web" in world.admin("members/get", user=DEV)["teams"]) is joins


def test_the_tables_hold_nothing_that_opens_the_providers_token(world, provider, client, later):
    code = client.code()
    client.tokens = client.redeem(code).json()
    later(days=1)
    client.refresh()
    stored = json.dumps(world.items(), default=str)
    assert ("sealed_token" in stored, len(provider.grants)) == (True, 1)
    secrets = [*provider.issued, code, *client.tokens["refresh_token"].split("~")[1:]]
    assert [each for each in secrets if each in stored] == []


def test_a_new_provider_is_never_sent_the_old_ones_token(world, provider, client, later):
    client.sign_in()
    world.admin("sign_in/put", sign_in={"issuer": provider.issuer, "client_id": "another"})
    provider.seen.clear()
    for status in (200, 400):
        later(days=1)
        assert client.refresh().status_code == status
    assert provider.seen == []


def test_with_no_way_to_ask_a_sign_in_lasts_a_day_and_check_says_so(world, provider, later):
    provider.configure(world)
    assert renewal(world)[0] == "warning"
    provider.metadata["scopes_supported"] = ["openid", "offline_access"]
    assert renewal(world)[0] == "ok"
    provider.offline = lambda asked: False
    provider.sign_in(browser := Browser(world))
    result, detail = renewal(world)
    assert (result, "a day" in detail) == ("warning", True)
    later(hours=11)
    client = Client(browser).sign_in()
    later(hours=12, minutes=30)
    assert client.refresh().json()["expires_in"] <= 1800
    later(minutes=30)
    assert (client.works(), client.refresh().status_code) == (False, 400)
