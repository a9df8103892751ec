"""What a token opens, for how long, and what ends it."""

import json
import subprocess
import sys
from base64 import b64encode
from urllib.parse import quote_plus

import pytest

from tests.support.signing_in import DEV, Browser, Client, error_of
from tests.support.wire import time_out
from tests.support.world import EVERYTHING, refused

thorough = pytest.mark.thorough
REVIEWER = {"space": "team:engineering", "name": "code-reviewer"}
AUTHORING = {
    "capabilities": EVERYTHING,
    "tools": ["*"],
    "grants": [{"space": "own", "types": ["agents"], "actions": ["create"]}],
}


def signed_in(world):
    return sorted(c["client"] for c in world.admin("connections/list")["items"] if c["client"])


def test_a_warm_call_is_one_read_that_does_not_grow_with_the_settings(world, client):
    def warm():
        client.role()
        with world.wire.recording() as sent:
            assert client.role()["name"] == "engineering/code-reviewer"
        assert [each.operation for each in sent] == ["TransactGetItems"]
        return len(sent[0].reply)

    world.admin("sign_in/put", sign_in={"assignments": [{"agent": REVIEWER}]})
    client.sign_in()
    small = warm()
    many = {"tools": [f"tool_{n}" for n in range(500)]}
    world.admin("sign_in/put", sign_in={"assignments": [{"agent": REVIEWER}], "connection": many})
    assert warm() == small


@thorough
def test_settings_and_teams_hold_from_the_next_call(world, client):
    assert client.sign_in().role()["status"] == "selection_available"
    world.admin("teams/put", name="web")
    world.put("frontend", "team:web", exposed=True)
    web = {"team": "web", "agent": {"space": "team:web", "name": "frontend"}}
    roles = [web, {"team": "engineering", "agent": REVIEWER}]
    world.admin("sign_in/put", sign_in={"assignments": roles})
    assert client.role()["name"] == "engineering/code-reviewer"
    world.admin("members/update", user=DEV, join=["web"])
    assert client.role()["name"] == "web/frontend"
    [shown] = [
        c for c in world.admin("connections/list")["items"] if c.get("client") == "Test client"
    ]
    assert shown["assignment"] == web["agent"]
    deletion = {"account": "example", "type": "agents", **web["agent"]}
    assert shown["name"] in str(world.admin("content/assignees", **deletion))
    warning = str(world.admin("impact", operation="content/delete", request=deletion))
    assert (DEV in warning, "Test client" in warning) == (True, True)
    world.admin("teams/delete", name="web", with_content=True)
    assert client.role()["name"] == "engineering/code-reviewer"
    world.admin("sign_in/put", sign_in={"connection": {"capabilities": []}})
    assert client.role()["status"] == "disabled"


@thorough
def test_a_clients_token_works_only_at_its_own_address(world, client):
    world.admin("sign_in/put", sign_in={"connection": AUTHORING})
    world.admin("accounts/put", account="other")
    client.sign_in()
    made = client.call("create_agent", {"name": "me/new", "identity": "x"}).json()["result"]
    assert not made.get("isError")
    for path in ("/mcp", "/o/other/mcp", "/v1/bootstrap", "/v1/admin/whoami", "/dashboard/link"):
        assert client.call(path=path).status_code == 401, path
    elsewhere = Client(Browser(world, "other"), client.id)
    assert error_of(elsewhere.refresh(client.tokens["refresh_token"])) == "invalid_grant"
    assert (
        error_of(elsewhere.redeem(client.code(), code_verifier=client.verifier)) == "invalid_grant"
    )
    assert not client.works(client.tokens["refresh_token"])


def test_only_the_commands_own_token_has_the_members_rights(world, browser):
    world.admin("members/update", user=DEV, admin=True)
    tokens = Client(browser, "apistash").sign_in().tokens
    assert world.admin("whoami", tokens["access_token"], account=None)["role"] == "admin"
    assert world.admin("whoami", tokens["agent_token"], account=None)["role"] == "connection"
    with refused("permission_denied"):
        world.admin("sign_ins/list", tokens["agent_token"])
    assert world.bootstrap(tokens["agent_token"])["agent"]["status"] == "selection_available"
    assert "agent_token" not in Client(browser, name="apistash").sign_in().tokens


@thorough
def test_an_access_token_lasts_an_hour_whether_or_not_it_was_refreshed(client, later):
    first = client.sign_in().access
    later(minutes=59)
    assert client.refresh(scope="anything").status_code == 200
    assert (client.works(first), client.works()) == (True, True)
    later(minutes=1)
    assert (client.works(first), client.works()) == (False, True)


def test_parallel_refreshes_get_one_answer_and_a_later_reuse_ends_the_family(world, client, later):
    spent, first = client.sign_in().tokens["refresh_token"], []
    with world.wire.before("TransactWriteItems", lambda: first.append(client.refresh(spent))):
        second = client.refresh(spent).json()
    assert second["refresh_token"] == first[0].json()["refresh_token"] != spent
    newest = client.refresh().json()
    later(seconds=25)
    assert client.refresh(spent).json()["refresh_token"] == newest["refresh_token"]
    assert client.works()
    later(seconds=6)
    assert error_of(client.refresh(spent)) == "invalid_grant"
    assert (client.works(), error_of(client.refresh())) == (False, "invalid_grant")
    assert world.audit()[0]["action"] == "sign_in.reuse"


@thorough
@pytest.mark.parametrize("delay", [{"seconds": 40}, {"days": 20}])
def test_a_renewal_whose_answer_was_never_saved_can_be_sent_again(client, later, delay):
    saved = client.sign_in().tokens["refresh_token"]
    for _ in range(2):
        lost = client.refresh(saved).json()
        later(**delay)
    assert client.refresh(saved).status_code == 200
    assert (client.works(), client.works(lost["access_token"])) == (True, False)
    later(hours=1)
    assert (client.refresh().status_code, client.works()) == (200, True)


@thorough
@pytest.mark.parametrize("turns", [("thief", "owner"), ("owner", "thief")])
def test_a_copied_token_ends_the_sign_in_once_both_holders_renew(world, client, later, turns):
    held = dict.fromkeys(turns, client.sign_in().tokens["refresh_token"])
    for who in turns:
        held[who] = client.refresh(held[who]).json()["refresh_token"]
        later(minutes=1)
    assert client.works()
    assert error_of(client.refresh(held[turns[0]])) == "invalid_grant"
    assert (client.works(), client.refresh(held[turns[1]]).status_code) == (False, 400)
    assert world.audit()[0]["action"] == "sign_in.reuse"


@thorough
@pytest.mark.parametrize("encoded", [quote_plus, str])
def test_a_client_may_name_itself_in_a_basic_header_alone(browser, encoded):
    client = Client(browser, "https://claude.ai/oauth/claude-code-client-metadata")

    def named(id):
        client.http.headers["authorization"] = "Basic " + b64encode(f"{id}:".encode()).decode()

    named(encoded(client.id))
    client.tokens = client.redeem(client.code(), client_id=None).json()
    assert (client.refresh(client_id=None).status_code, client.works()) == (200, True)
    assert client.refresh().status_code == 200
    named("another")
    assert error_of(client.refresh(client_id=None)) == "invalid_grant"
    named(encoded(client.id))
    assert client.post("revoke", token=client.access, client_id=None).status_code == 200
    assert not client.works()


@thorough
def test_a_write_whose_reply_is_lost_costs_nobody_their_sign_in(world):
    lost = set()

    def lose_first_reply(sent, forward):
        if (token := sent.request.get("ClientRequestToken")) and token not in lost:
            lost.add(token)
            forward()
            time_out()

    with world.wire.hooked(lose_first_reply):
        client = Client(Browser.invited(world)).sign_in()
        assert client.refresh().status_code == 200
    assert len(lost) >= 5
    assert (client.works(), client.refresh().status_code) == (True, 200)


@thorough
def test_a_guessed_or_misdirected_refresh_token_ends_nothing(client):
    token = client.sign_in().tokens["refresh_token"]
    assert error_of(client.refresh(f"{token.partition('~')[0]}~{'a' * 43}~{'b' * 43}"))
    assert error_of(client.refresh(client_id="apistash")) == "invalid_grant"
    assert error_of(client.refresh(resource="https://other.example")) == "invalid_target"
    [cookie] = client.browser.http.cookies.values()
    assert error_of(client.refresh(cookie, client_id="browser")) == "invalid_grant"
    assert (client.refresh().status_code, client.browser.signed_in) == (200, True)


@thorough
def test_one_connection_serves_a_member_and_client_and_goes_with_its_last_token(world, browser):
    used = world.admin("accounts/get")["usage"]["connections"]
    laptop = Client(browser).sign_in()
    desk = Client(browser, redirect_uri="http://127.0.0.1:9/callback").sign_in()
    assert signed_in(world) == ["Browser", "Test client"]
    assert laptop.post("revoke", token=laptop.access).status_code == 200
    assert (laptop.works(), laptop.refresh().status_code, desk.works()) == (False, 400, True)
    for _ in range(2):
        assert desk.post("revoke", token=desk.tokens["refresh_token"]).status_code == 200
    assert (desk.works(), signed_in(world)) == (False, ["Browser"])
    assert world.admin("accounts/get")["usage"]["connections"] == used


@thorough
def test_an_invited_sign_in_renews_with_use_and_an_idle_one_is_swept(world, later):
    world.admin("sweep", account=None)  # the first one leaves a record of the migration
    before = {(item["pk"]["S"], item["sk"]["S"]) for table, item in world.items()}
    client = Client(Browser.invited(world)).sign_in()
    for _ in range(2):
        later(days=29)
        assert (client.refresh().status_code, client.browser.signed_in) == (200, True)
    world.admin("sweep", account=None)
    assert signed_in(world) == ["Browser", "Test client"]
    later(days=30)
    assert (client.refresh().status_code, client.browser.signed_in) == (400, False)
    world.admin("sweep", account=None)
    kept = [(item["pk"]["S"], item["sk"]["S"]) for t, item in world.items() if "audit" not in t]
    assert set(kept) <= before


def test_suspension_stops_the_very_next_call_and_resuming_gives_all_back(world, client):
    code = client.sign_in().code()
    world.admin("members/suspend", user=DEV, suspended=True)
    assert (client.works(), client.refresh().status_code) == (False, 400)
    assert error_of(client.redeem(code)) == "invalid_grant"
    assert "is suspended" in client.ask().text
    world.admin("members/suspend", user=DEV, suspended=False)
    assert (client.works(), client.refresh().status_code) == (True, 200)


@thorough
def test_an_admin_can_revoke_a_sign_ins_connection_but_not_give_it_a_key(world, client):
    client.sign_in()
    [name] = [
        e["connection"] for e in world.admin("sign_ins/list")["items"] if e["kind"] == "client"
    ]
    for operation, request in (("update", {"admin": True}), ("rotate", {"key_hash": "a" * 64})):
        with refused("invalid_params"):
            world.admin(f"connections/{operation}", name=name, **request)
    world.admin("connections/revoke", name=name)
    old = dict(client.tokens)
    assert client.sign_in().works()
    assert not client.works(old["access_token"])
    assert error_of(client.refresh(old["refresh_token"])) == "invalid_grant"


@thorough
def test_a_member_who_is_added_again_is_somebody_new(world, client):
    client.sign_in()
    assert signed_in(world) == ["Browser", "Test client"]
    world.admin("members/delete", user=DEV, with_content=True)
    assert signed_in(world) == []
    world.admin("members/put", user=DEV)
    assert (client.works(), client.refresh().status_code) == (False, 400)
    assert not client.browser.signed_in


@thorough
def test_what_a_member_can_store_is_bounded(world, client):
    oldest = client.sign_in().access
    for _ in range(10):
        client.sign_in()
    assert not client.works(oldest)
    sizes = []
    for _ in range(20):
        client.refresh()
        sizes.append(len(world.items()))
    assert sizes[0] < sizes[15] == sizes[19]
    world.admin("accounts/put", plan={"connections": 1})
    assert "plan allows" in Client(client.browser, name="Another").ask().text


@thorough
def test_deleting_the_account_leaves_nothing_of_sign_in(empty, provider):
    empty.admin("accounts/put")
    provider.configure(empty, domains=["example.com"])
    provider.sign_in(browser := Browser(empty))
    Client(browser).sign_in().code()
    empty.admin("accounts/delete")
    assert [i["pk"]["S"] for t, i in empty.items() if "audit" not in t] == ["deployment"]
    assert empty.stack.parameter_store.values == {}


@thorough
def test_a_call_with_a_key_imports_nothing_of_sign_in():
    script = "import json, sys, apistash.transport.rest; print(json.dumps([*sys.modules]))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert "apistash.services.identity" in loaded
    assert [name for name in loaded if "sign_in" in name or "authlib" in name] == []
