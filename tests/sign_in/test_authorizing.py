"""Discovery, clients, consent and authorization codes."""

import json

import pytest

from tests.support.far_end import far_end
from tests.support.signing_in import CALLBACK, DEV, Browser, Client, error_of, query_of

thorough = pytest.mark.thorough


def test_a_client_finds_its_way_from_a_401_to_a_role(world, client):
    role = {"team": "engineering", "agent": {"space": "team:engineering", "name": "code-reviewer"}}
    world.admin("sign_in/put", sign_in={"assignments": [role]})
    challenge = client.call(token="none").headers["www-authenticate"]
    resource = client.http.get(challenge.split('resource_metadata="')[1].rstrip('"')).json()
    issuer = client.browser.issuer
    assert (resource["resource"], resource["authorization_servers"]) == (f"{issuer}/mcp", [issuer])
    server = client.http.get("/.well-known/oauth-authorization-server/o/example").json()
    assert (server["issuer"], server["token_endpoint"]) == (issuer, f"{issuer}/token")

    page = client.ask()
    assert all(shown in page.text for shown in (CALLBACK, "Test client", DEV))
    back = query_of(client.browser.press(page, do="allow").headers["location"])
    assert (back["state"], back["iss"]) == ("the state", issuer)
    client.tokens = client.redeem(back["code"]).json()
    assert client.tokens["expires_in"] == 3600
    assert client.role()["name"] == "engineering/code-reviewer"
    entry = world.audit()[0]
    assert (entry["action"], entry["target"]) == ("sign_in.start", DEV)
    assert entry["details"] == {"client": "Test client", "device": ""}


def test_the_released_address_says_nothing_of_sign_in_and_keys_work_at_both(world):
    client = Client(Browser(world))
    answer = client.call(token="none", path="/mcp")
    assert answer.headers["www-authenticate"] == 'Bearer realm="apistash"'
    for name in ("protected-resource", "protected-resource/mcp", "authorization-server"):
        assert client.http.get(f"/.well-known/oauth-{name}").status_code == 404
    key = world.key("assigned")
    assert client.call(token=key).json() == client.call(token=key, path="/mcp").json()
    assert client.works(key)
    assert client.call(token=key, path="/o/other/mcp").status_code == 401


def test_a_stranger_writes_nothing_and_cannot_tell_which_accounts_exist(world):
    def answers(account):
        client = Client(Browser(world, account))
        documents = (f"protected-resource/o/{account}/mcp", f"authorization-server/o/{account}")
        seen = [client.http.get(f"/.well-known/oauth-{name}") for name in documents]
        seen += [client.ask(), client.browser.home(), client.call(token="x"), client.redeem("x")]
        seen += [client.refresh(f"aps_r_a~{'b' * 43}~{'c' * 43}"), client.post("revoke", token="x")]
        pages = ("login", "callback?code=a&state=b", "invitation?code=a", "dashboard")
        seen += [client.http.get(f"/o/{account}/{page}") for page in pages]
        return [(each.status_code, each.text.replace(account, "A")) for each in seen]

    before = world.items()
    assert answers("example") == answers("unknown")
    assert world.items() == before


@thorough
def test_nothing_is_stored_before_consent_or_when_it_is_denied(world, browser):
    before = world.items()
    client = Client(browser)
    back = query_of(browser.press(client.ask(), do="deny").headers["location"])
    assert (back["error"], back["iss"], "code" in back) == ("access_denied", browser.issuer, False)
    assert world.items() == before
    client.code()
    assert len(world.items()) == len(before) + 1


@pytest.mark.parametrize(
    "address",
    [
        "http://127.0.0.1:4711/other",
        f"{CALLBACK}/",
        f"{CALLBACK}?a",
        "https://evil.example/callback",
    ],
)
@thorough
def test_a_wrong_redirect_is_shown_and_never_followed(client, address):
    page = client.ask(redirect_uri=address)
    assert (page.status_code, "location" in page.headers) == (400, False)


@thorough
def test_only_a_loopback_redirect_may_change_its_port(browser):
    assert Client(browser).ask(redirect_uri="http://127.0.0.1:9/callback").status_code == 200
    hosted = Client(browser, redirect_uri="https://chat.example/back")
    assert "<strong>chat.example</strong>" in hosted.ask().text
    assert hosted.ask(redirect_uri="https://chat.example:9/back").status_code == 400


@thorough
def test_a_faulty_request_goes_back_to_the_client_only_once_somebody_is_signed_in(world, client):
    for change, error in [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/o/example/mcp"}, "invalid_target"),
        ({"resource": client.browser.issuer.replace("example", "b") + "/mcp"}, "invalid_target"),
    ]:
        back = query_of(client.ask(**change).headers["location"])
        assert (back["error"], back["state"]) == (error, "the state"), change
        assert "location" not in Client(Browser(world)).ask(**change).headers


@thorough
def test_consent_takes_this_browsers_own_form(world, client):
    page, other = client.ask(), Browser.invited(world)
    assert other.press(page, do="allow").status_code == 403
    client.browser.http.headers["sec-fetch-site"] = "cross-site"
    assert client.browser.press(page, do="allow").status_code == 403
    client.browser.http.headers["sec-fetch-site"] = "same-origin"
    assert client.browser.press(page, do="allow").status_code == 303


def test_a_code_is_only_for_its_verifier_redirect_resource_and_client(client):
    code = client.code()
    for change, error in [
        ({"code_verifier": "v" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:9/callback"}, "invalid_grant"),
        ({"redirect_uri": None}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_id": "apistash"}, "invalid_grant"),
    ]:
        assert error_of(client.redeem(code, **change)) == error, change
    assert client.redeem(code).status_code == 200


@thorough
def test_a_code_works_once_and_a_late_reuse_ends_what_it_began(client, later):
    code, unused = client.code(), client.code()
    client.tokens = client.redeem(code).json()
    assert error_of(client.redeem(code)) == "invalid_grant"
    later(seconds=31)
    assert error_of(client.redeem(code, code_verifier="v" * 43)) == "invalid_grant"
    assert client.works()
    assert error_of(client.redeem(code)) == "invalid_grant"
    assert not client.works()
    later(minutes=5)
    assert error_of(client.redeem(unused)) == "invalid_grant"


@pytest.mark.parametrize("moment", ["Query", pytest.param("TransactWriteItems", marks=thorough)])
def test_of_two_redemptions_that_overlap_one_wins(world, client, moment):
    code, first = client.code(), []
    with world.wire.before(moment, lambda: first.append(client.redeem(code))):
        second = client.redeem(code)
    assert error_of(second) == "invalid_grant"
    assert client.works(first[0].json()["access_token"])


def test_registration_refuses_addresses_that_could_leak_or_run(world):
    client = Client(Browser(world))
    for address in (
        *("javascript:alert(1)", "data:text/html,a", "http://chat.example/", "/relative", ""),
        *("https://a@chat.example/", "https://chat.example/#a", "http://127.0.0.1.evil.example/"),
        *("http://localhost:1@evil.example/", "https://chat.example\\@evil.example", "https://é.x"),
    ):
        assert error_of(client.register(redirect_uris=[address])) == "invalid_redirect_uri", address
    assert client.register(redirect_uris=["cursor://anysphere/callback"]).status_code == 201
    assert error_of(client.http.post("/o/example/register", content=b"[")).startswith("invalid_cl")
    assert error_of(client.register(client_name="a" * 20_000)) == "invalid_request"


@thorough
def test_a_clients_name_stays_text(browser):
    page = Client(browser, name="<b>a\u202eb</b>").ask()
    assert "&lt;b&gt;ab&lt;/b&gt;" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@thorough
def test_a_client_that_an_admin_registered_lasts_as_long_as_its_entry(world, browser):
    client = Client(browser, "desk")
    assert client.ask().status_code == 400
    entry = {"client_id": "desk", "name": "Help desk", "redirect_uris": [CALLBACK]}
    world.admin("sign_in/put", sign_in={"clients": [entry]})
    assert "An admin registered" in client.ask().text
    assert client.sign_in().refresh().status_code == 200
    world.admin("sign_in/put", sign_in={})
    assert error_of(client.refresh()) == "invalid_grant"


@thorough
def test_a_well_known_client_needs_no_fetch(browser):
    address = "https://claude.ai/oauth/claude-code-client-metadata"
    client = Client(browser, address, redirect_uri="http://localhost:9/callback")
    assert "Let <bdi>Claude Code" in client.ask().text


@thorough
def test_a_metadata_document_is_fetched_through_the_guard_for_members_only(
    world, browser, tmp_path
):
    with far_end(tmp_path) as server:
        address = f"https://{server.host}/client.json"
        document = {"client_id": address, "client_name": "Editor", "redirect_uris": [CALLBACK]}
        server.respond = lambda handler: handler.reply(body=json.dumps(document).encode())
        client = Client(browser, address)
        assert "not on the public internet" in client.ask().text
        world.stack.allow_loopback_tools(server.ca_file)
        assert "Open your invitation" in Client(Browser(world), address).ask().text
        assert server.seen == []
        assert f"published by <strong>{server.host}" in client.ask().text
        assert client.sign_in().works()
        document["client_id"] = "https://other.example/client.json"
        assert "not its own address" in client.ask().text
