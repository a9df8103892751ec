"""`login` by browser, what runs on that login, `sign-in`, and `sign_in` in a workspace file."""

import json
import os
import resource
import subprocess
import sys
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import yaml

from apistash_cli.laptop.connect.mcp_relay import Relay
from apistash_cli.remote.oauth import saved
from tests.support.command import APISTASH
from tests.support.desk import Desk
from tests.support.outages import answering, failing, hours_later
from tests.support.provider import CLIENT_SECRET
from tests.support.signing_in import DEV, Browser
from tests.support.world import CONTRACT

pytestmark = pytest.mark.thorough
REVIEWER = {"space": "team:engineering", "name": "code-reviewer"}


@pytest.fixture
def person(world, relay, monkeypatch):
    """Presses each button of whatever page the command opens."""
    browser = Browser(world)
    browser.http, browser.choice = httpx.Client(base_url=relay.url, trust_env=False), "allow"

    def visit(address):
        page = browser.http.get(address)
        if "/invitation" in address:
            page = browser.http.post(address, follow_redirects=True)
        back = browser.press(page, do=browser.choice).headers["location"]
        assert browser.http.get(back.replace("state=", "state=x")).status_code == 400
        browser.http.get(back)

    monkeypatch.setattr(webbrowser, "open", visit)
    return browser


@pytest.fixture
def member(cli, person, monkeypatch):
    """The command, logged in as dev@example.com by an invitation."""
    link = cli("members", "invite", DEV, "--json").json["url"]
    for name in ("APISTASH_URL", "APISTASH_KEY"):
        monkeypatch.delenv(name)
    assert f"as {DEV}, a member of example" in cli("login", link).out
    return cli


def tokens():
    [only] = saved.every().values()
    return only


def expire():
    saved.path(tokens()["id"]).write_text(json.dumps(tokens() | {"expires_at": time.time()}))


def test_a_person_who_signed_in_is_named_by_their_address(
    world, member, relay, tmp_path, monkeypatch, capsys
):
    desk = Desk(world, member, tmp_path.resolve() / "project", monkeypatch, capsys)
    said = desk.run("connect", "claude-code").out
    assert f"Connected to example as {DEV}." in said
    expire()  # a renewal keeps the name
    said += desk.run("doctor", code=None).out
    assert f"{relay.url}/o/example, as {DEV}\n" in said
    desk.use("assigned")
    with_key = desk.run("doctor", code=None).out
    assert "as the Connection 'assigned'" in with_key
    assert f"{DEV} of {relay.url}/o/example" in with_key  # whose the files were
    connection = member("whoami", "--json", APISTASH_KEY="").json["connection"]
    assert connection not in said + with_key


def test_a_renewal_that_gets_no_answer_is_explained_to_a_command_and_over_mcp(
    world, member, relay, tmp_path, monkeypatch, capsys
):
    desk = Desk(world, member, tmp_path.resolve() / "project", monkeypatch, capsys)
    desk.run("connect")
    expire()
    failing(relay)
    Relay("claude-code", desk.project).answer(b'{"id": 1, "method": "tools/list"}')
    told = f"Cannot reach {relay.url} to renew your sign-in."
    assert told in json.loads(capsys.readouterr().out.splitlines()[-1])["error"]["message"]
    assert told in member("whoami", code=1, APISTASH_KEY="").err


def test_a_login_renews_itself_and_logout_ends_it(world, member):
    first = tokens()
    assert saved.path(tokens()["id"]).stat().st_mode & 0o077 == 0
    expire()
    assert member("whoami", "--json").json["user"] == DEV
    assert tokens()["refresh_token"] != first["refresh_token"]
    assert member("dashboard", "--json").json["url"].endswith("/o/example/dashboard")
    member("logout")
    assert [entry["kind"] for entry in world.admin("sign_ins/list")["items"]] == ["browser"]
    assert "No server is known" in member("whoami", code=1).err


def test_commands_that_start_together_renew_once(world, member):
    expire()
    command = [sys.executable, "-m", "apistash_cli", "hook", "claude-code", "--headers"]
    address = {"CLAUDE_CODE_MCP_SERVER_URL": saved.issuer_of(tokens()) + "/mcp"}
    with world.wire.recording() as sent, ThreadPoolExecutor(3) as pool:
        environment = os.environ | address
        printed = set(pool.map(lambda _: subprocess.check_output(command, env=environment), "abc"))
    assert [json.loads(each) for each in printed] == [
        {"Authorization": f"Bearer {tokens()['agent_token']}"}
    ]
    assert [each.operation for each in sent].count("TransactWriteItems") == 1


def test_a_denied_login_keeps_the_one_before_and_a_key_replaces_it(world, member, person, relay):
    person.choice = "deny"
    assert "access_denied" in member("login", f"{relay.url}/o/example/mcp", code=1).err
    assert member("whoami", "--json").json["login"] == "command"
    member("login", relay.url, stdin=world.operator_key)
    assert member("whoami", "--json").json["role"] == "operator"
    person.choice = "allow"
    member("login", f"{relay.url}/o/example")
    assert member("whoami", "--json").json["role"] == "member"
    member("logout")
    assert member("whoami", "--json").json["role"] == "operator"
    assert "/o/ACCOUNT" in member("login", relay.url, "--no-browser", code=1).err


def test_connect_and_the_hook_need_no_key_and_stop_with_a_suspension(
    world, member, tmp_path, monkeypatch, capsys, relay
):
    world.admin("sign_in/put", sign_in={"assignments": [{"agent": REVIEWER}]})
    desk = Desk(world, member, tmp_path / "project", monkeypatch, capsys)
    by_key = {"APISTASH_URL": relay.url, "APISTASH_KEY": world.key("assigned")}
    for client in ("claude-code", "codex", "copilot", "cursor", "gemini", "opencode"):
        desk.run("connect", client, **by_key)
        report = desk.run("connect", client, "--json").json
        assert (report["agent"], "key" in report) == ("engineering/code-reviewer", False)
        assert {each["action"] for each in report["files"]} == {"unchanged"}, client
    assert not desk.holding("aps_")
    assert len(desk.holding(f"{relay.url}/o/example/mcp")) == 7
    expire()
    assert "engineering/code-reviewer" in desk.start().model
    assert "another server" not in desk.run("doctor", code=1).out

    world.admin("members/suspend", user=DEV, suspended=True)
    for _ in range(2):  # with a token that is refused, and then with one that is not renewed
        told = desk.start()
        assert "code-reviewer" not in told.model
        assert "apistash login" in told.person
        assert "suspended" in member("whoami", code=1).err
        expire()
    world.admin("members/suspend", user=DEV, suspended=False)
    assert "engineering/code-reviewer" in desk.start().model


def test_sign_ins_and_invitations_are_listed_and_ended(world, member, relay):
    operator = {"APISTASH_URL": relay.url, "APISTASH_KEY": world.operator_key}
    link = member("members", "invite", DEV, "--json", **operator).json["url"]
    listed = {e["kind"]: e["sign_in"] for e in member("sign-in", "list", "--json").json}
    assert listed.keys() == {"browser", "command", "invitation"}
    assert "An unused invitation" in member("sign-in", "end", listed["invitation"], code=1).err
    member("sign-in", "end", listed["invitation"], "--yes")
    assert httpx.post(link, trust_env=False).status_code == 404
    assert "Ended 2 sign-ins" in member("sign-in", "end", "--user", DEV, "--yes").out
    assert member("sign-in", "list", "--json", **operator).json == []


def test_check_names_each_thing_that_is_wrong(world, cli, provider, relay):
    def wrong(code=1):
        findings = cli("sign-in", "check", "--json", code=code).json["findings"]
        return {each["check"]: each["detail"] for each in findings if each["result"] != "ok"}

    provider.metadata["scopes_supported"] = ["offline_access"]
    settings = {"issuer": f"{provider.issuer}/", "client_id": "apistash"}
    world.admin("sign_in/put", sign_in=settings)
    assert f"calls itself {provider.issuer}," in wrong()["issuer"]
    world.admin("sign_in/put", sign_in=settings | {"issuer": provider.issuer})
    assert "has no secret" in wrong()["client"]
    cli("sign-in", "secret", stdin="a wrong secret\n")
    assert wrong().keys() == {"client", "redirect"}
    cli("sign-in", "secret", stdin=CLIENT_SECRET)
    assert f"{relay.url}/o/example/callback" in wrong()["redirect"]
    provider.redirect_uris.append(cli("sign-in", "show", "--json").json["redirect_uri"])
    assert wrong(code=0) == {}
    asked = len(provider.seen)
    assert world.post("/o/example/check", "assigned", {}).status_code == 403
    assert len(provider.seen) == asked


def test_apply_sets_sign_in_and_leaves_mapped_teams_and_an_unlisted_section_be(
    world, cli, provider, tmp_path
):
    workspace = yaml.safe_load((CONTRACT / "example-organization.yaml").read_text())
    workspace["teams"].append("web")
    settings = {"issuer": provider.issuer, "client_id": "apistash", "groups": {"eng-web": "web"}}
    settings["assignments"] = [{"team": "engineering", "agent": REVIEWER}]

    def apply(code=0, **more):
        (file := tmp_path / "workspace.yaml").write_text(yaml.safe_dump(workspace | more))
        ran = cli("apply", file, "--prune", "--json", code=code)
        return ran.err if code else [change["kind"] for change in ran.json["changes"]]

    assert "unknown team 'none'" in apply(1, sign_in=settings | {"groups": {"a": "none"}})
    assert "is required with an issuer" in apply(1, sign_in={"issuer": provider.issuer})
    assert apply(sign_in=settings) == ["team", "sign_in"]
    world.admin("sign_in/set_secret", value=CLIENT_SECRET)
    provider.sign_in(browser := Browser(world), groups=["eng-web"])
    assert (apply(sign_in=settings), apply()) == ([], [])
    assert "web" in world.admin("members/get", user=DEV)["teams"]
    assert browser.signed_in
    assert apply(sign_in={}) == ["member", "sign_in"]


def test_apply_warns_of_tools_that_sign_ins_could_not_use(cli, tmp_path):
    def warned(**connection):
        sign_in = {"connection": {"tools": ["update_agent"], **connection}}
        (file := tmp_path / "w.json").write_text(json.dumps({"account": "a", "sign_in": sign_in}))
        return "'tools' capability" in cli("apply", file, "--dry-run").err

    assert (warned(), warned(capabilities=["tools"])) == (True, False)


@pytest.fixture
def signed_in(world, member, tmp_path, monkeypatch, capsys):
    world.admin("sign_in/put", sign_in={"assignments": [{"agent": REVIEWER}]})
    desk = Desk(world, member, tmp_path / "project", monkeypatch, capsys)
    desk.run("connect", "claude-code")
    return desk


def test_a_token_that_ends_before_the_clock_says_is_renewed(member, signed_in):
    def spoil():
        ended = {name: tokens()[name][:-4] + "aaaa" for name in ("access_token", "agent_token")}
        saved.path(tokens()["id"]).write_text(json.dumps(tokens() | ended))

    spoil()
    told = signed_in.start()
    assert ("engineering/code-reviewer" in told.model, told.person) == (True, "")
    spoil()
    assert member("whoami", "--json").json["user"] == DEV


def test_a_renewal_whose_answers_are_lost_takes_nothing_away(signed_in, relay, monkeypatch):
    expire()
    lost = {"statusCode": 504, "body": ""}
    real = answering(relay, lambda real, path: real | lost if path.endswith("/token") else real)
    told = signed_in.start()
    assert ("engineering/code-reviewer" in told.model, "last good copy" in told.person) == (1, 1)
    relay.stack = real
    hours_later(monkeypatch, 0.01)
    assert (
        signed_in.run("sync", "--client", "claude-code", "--json").json["clients"][0]["status"]
        == "current"
    )


def test_a_renewal_that_a_full_disk_cannot_save_takes_nothing_away(signed_in):
    def start(**limit):
        hook = [*APISTASH, "hook", "claude-code", "--from", "project"]
        return subprocess.check_output(hook, cwd=signed_in.project, input="{}", text=True, **limit)

    expire()
    before = tokens()
    full = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert ("engineering/code-reviewer" in full, "last good copy" in full) == (True, True)
    assert tokens() == before
    assert signed_in.run("sync", "--json").json["clients"][0]["status"] == "current"


def test_the_committed_files_are_the_same_from_a_sign_in_and_from_a_key(world, signed_in, relay):
    signed_in.commit()
    signed_in.run("connect", "--remove")
    assert ".mcp.json" in signed_in.git("status", "--short")
    key = {"APISTASH_URL": relay.url, "APISTASH_KEY": world.key("assigned")}
    signed_in.run("connect", "claude-code", **key)
    assert signed_in.git("status", "--short") == ""
