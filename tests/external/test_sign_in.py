"""Real clients sign in, at a real provider, with Chromium as the person."""

import asyncio
import json
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client as McpClient
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.support.browser import chromium, serious_faults
from tests.support.command import serving
from tests.support.laptop import Laptop, write
from tests.support.peers import NODE_MODULES, QUIET
from tests.support.signing_in import DEV, Browser, Client, query_of
from tests.support.stand_in import text_of

SECRET = "the provider's s3cret+/="
ROLE = "You build the shop's pages."
WORKSPACE = """
account: acme
teams: [web, data]
agents:
  - {name: analyst, space: "team:data", identity: You count.}
  - {name: frontend, space: "team:web", identity: "You build the shop's pages."}
sign_in:
  issuer: ISSUER
  client_id: apistash
  domains: [acme.example]
  groups: {eng-web: web, eng-data: data}
  assignments:
    - {team: data, agent: {space: "team:data", name: analyst}}
    - {team: web, agent: {space: "team:web", name: frontend}}
  clients: [{client_id: suite, name: The suite, redirect_uris: ["http://127.0.0.1/callback"]}]
"""


@contextmanager
def started(laptop, *command, seconds=120):
    """Yields a process, with `find(pattern)` to wait for something in its output."""
    with subprocess.Popen(
        list(map(str, command)),
        env={"HOME": str(laptop.home)} | QUIET | laptop.environment,
        cwd=laptop.home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:

        def find(pattern):
            said = ""
            while not (found := re.search(pattern, said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            return found[1]

        process.find = find
        (watchdog := threading.Timer(seconds, process.kill)).start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@contextmanager
def set_up(url, key, folder):
    """Does what an admin does, with the provider running. Yields the account's address."""
    admin, address = Laptop(folder / "admin"), f"{url}/o/acme"
    script = Path(__file__).with_name("provider.mjs")
    command = (NODE_MODULES / ".bin/node", script, f"{address}/callback", SECRET)
    with started(admin, *command, seconds=3600) as node:
        write(admin.home / "acme.yaml", WORKSPACE.replace("ISSUER", node.find(r"issuer (http\S+)")))
        admin.run("apistash", "login", url, stdin=key)
        admin.run("apistash", "apply", "acme.yaml")
        assert "has no secret" in admin.run("apistash", "sign-in", "check", code=1)
        admin.run("apistash", "sign-in", "secret", stdin=SECRET)
        checked = admin.run("apistash", "sign-in", "check")
        assert re.findall(r"(?m)^\w+", checked) == ["ok"] * 5, checked
        yield SimpleNamespace(address=address, mcp=f"{address}/mcp", admin=admin)


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with serving(folder / "data", "--empty") as server:
        threading.Thread(target=server.stdout.read, daemon=True).start()
        with set_up(server.url, server.key, folder) as company:
            yield company


@contextmanager
def tab():
    with chromium() as browser:
        yield browser.new_page()


def at_provider(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Go on").click()


def allow(address, name="ann", reaches_client=True):
    """A person's whole part, in a new browser. Returns the address that it was sent back to."""
    with tab() as page:
        page.goto(address)
        at_provider(page, name)
        back = query_of(address)["redirect_uri"]
        with page.expect_request(lambda request: request.url.startswith(back)) as sent:
            page.get_by_role("button", name="Allow").click()
        if reaches_client:
            assert sent.value.response().ok
        return sent.value.url


class Remembered:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def role_by_the_python_client(address, *hooks):
    """It calls twice, and must refresh in between."""
    answers, remembered = [], Remembered()

    async def open_browser(start):
        answers.append(query_of(await asyncio.to_thread(allow, start, reaches_client=False)))

    async def callback():
        return AuthorizationCodeResult(**answers[0])

    metadata = OAuthClientMetadata(client_name="Python", redirect_uris=["http://localhost:4711/"])
    auth = OAuthClientProvider(address, metadata, remembered, open_browser, callback)
    options = {"timeout": 60, "trust_env": False, "event_hooks": {"response": list(hooks)}}
    async with (
        httpx2.AsyncClient(auth=auth, **options) as http,
        McpClient(streamable_http_client(address, http_client=http)) as client,
    ):
        await client.call_tool("bootstrap", {"primary_agent": True})
        first, auth.context.token_expiry_time = remembered.tokens.refresh_token, 1
        result = await client.call_tool("bootstrap", {"primary_agent": True})
    assert (len(answers), remembered.tokens.refresh_token != first) == (1, True)
    return result.structured_content["agent"]["name"]


def in_own_thread(coroutine):
    """Playwright, if another test has it open, keeps an event loop on this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def test_the_official_python_client(company):
    assert in_own_thread(role_by_the_python_client(company.mcp)) == "web/frontend"


class After(tuple):
    """A scripted call, just before which `action` runs."""

    def __getitem__(self, index):
        self.__dict__.pop("action", lambda: None)()
        return super().__getitem__(index)


def role_over_mcp(laptop, client, project, between=lambda: None):
    """A session in which the model calls `bootstrap` twice, and gets its role both times."""
    tool = "mcp__apistash.bootstrap" if client == "codex" else "mcp__apistash__bootstrap"
    options = ["--skip-git-repo-check"] if client == "codex" else ["--allowedTools", tool]
    second = After(first := (tool, {"primary_agent": True}))
    second.action = between
    session = laptop.session(client, project, first, second, options=options)
    counts = [text_of(turn).count("connection_assignment") for turn in session.turns]
    assert counts[0] < counts[1] < counts[2], session.said + text_of(session.turns[-1])[-1500:]
    return session


def outlive_its_tokens(laptop):
    """As if an hour had passed: the login goes on, and the tokens given out so far have ended."""
    [file] = laptop.home.rglob("apistash/sign-in*.json")
    saved = first = json.loads(file.read_text())
    with httpx2.Client(base_url=saved["url"], trust_env=False) as http:
        for _ in range(8):
            form = {"grant_type": "refresh_token", "client_id": "apistash"}
            form["refresh_token"] = saved["refresh_token"]
            saved = saved | http.post("/o/acme/token", data=form).json()
        old = {"authorization": f"Bearer {first['agent_token']}"}
        assert http.post("/v1/admin/whoami", headers=old).status_code == 401
    file.write_text(json.dumps(saved | {"expires_at": 0}))


def test_claude_mcp_login(company, tmp_path):
    laptop = Laptop(tmp_path, **QUIET)
    laptop.run("claude", "mcp", "add", "-s", "user", "-t", "http", "apistash", company.mcp)
    # It wants a terminal to read a pasted address from.
    login = ("script", "-qec", "claude mcp login --no-browser apistash", "/dev/null")
    with started(laptop, *login) as process:
        allow(process.find(r"(http://[^\s\a\x1b]+/authorize\?[^\s\a\x1b]+)"))
        assert process.wait() == 0, process.stdout.read()
    session = role_over_mcp(laptop, "claude-code", tmp_path)
    assert [ROLE in text_of(turn) for turn in session.turns[:2]] == [False, True]


def test_codex_mcp_login(company, tmp_path):
    laptop = Laptop(tmp_path)
    config = 'mcp_oauth_credentials_store = "file"\nmcp_optional_startup_grace_ms = 20000\n'
    entry = f'[mcp_servers.apistash]\nurl = "{company.mcp}"\nomit_tools_from = ["deferred"]\n'
    write(tmp_path / ".codex/config.toml", config + entry)
    with started(laptop, "codex", "mcp", "login", "--no-browser", "apistash") as process:
        back = allow(process.find(r"(http://\S+/authorize\?\S+)"), reaches_client=False)
        said = process.communicate(f"{back}\n")[0]
        assert process.returncode == 0, said
    session = role_over_mcp(laptop, "codex", tmp_path)
    assert [ROLE in text_of(turn) for turn in session.turns[:2]] == [False, True]


def test_the_conformance_suites_authorization_scenarios(company, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ("--client-id", "suite", "--resource", company.mcp, "--port", port, "-o", "out")
    suite = ("conformance", "authorization", "--url", company.address, *options)
    with started(Laptop(tmp_path), *suite) as process:
        allow(process.find(r"(http://\S+/authorize\?\S+)"))
        said = process.communicate()[0]
    reports = [json.loads(path.read_text()) for path in tmp_path.glob("out/**/checks.json")]
    assert [{check["status"] for check in report} for report in reports] == [{"SUCCESS"}] * 2, said


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_new_developer_with_only_an_address_needs_two_commands(company, tmp_path, client):
    laptop, name = Laptop(tmp_path), f"new-{client}"
    laptop.git("init", project := tmp_path / "shop")
    with started(laptop, "apistash", "login", company.address, "--no-browser") as process:
        start = process.find(r"(http://\S+/authorize\?\S+)")
        if client == "codex":  # as over SSH, where the browser cannot reach the command
            back = query_of(start)["redirect_uri"]
            print(pasted_address(start, back, name), file=process.stdin, flush=True)
        else:
            allow(start, name)
        assert process.wait() == 0, process.stdout.read()
    laptop.run("apistash", "connect", client, cwd=project)

    session = role_over_mcp(laptop, client, project, lambda: outlive_its_tokens(laptop))
    assert ROLE in text_of(session.turns[0])
    company.admin.run("apistash", "sign-in", "end", "--user", f"{name}@acme.example", "--yes")
    assert ROLE not in text_of(laptop.session(client, project).turns[0])


def pasted_address(start, back, name):
    with tab() as page:
        page.goto(start)
        at_provider(page, name)
        form = {"token": page.locator("[name=token]").input_value(), "do": "allow"}
        address = page.request.post(page.url, form=form, max_redirects=0).headers["location"]
    assert address.startswith(back)
    return address


def test_a_persons_pages_lead_to_the_dashboard_and_are_accessible(company):
    with tab() as page:
        page.goto(company.address.replace("/o/acme", "/dashboard"))
        page.get_by_label("Your account's name").fill("acme")
        page.get_by_role("button", name="Continue").click()
        assert serious_faults(page) == []
        page.get_by_role("link", name="Sign in").click()
        at_provider(page, "bob")
        page.get_by_text(f"apistash login {company.address}").wait_for()
        assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
        assert serious_faults(page) == []
        page.get_by_role("link", name="Open the dashboard").click()
        page.get_by_role("link", name="Content", exact=True).click()
        page.get_by_role("link", name="frontend").first.wait_for()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("link", name="Sign in").wait_for()


def test_on_the_deployed_stack_without_www_authenticate(empty_deployment, tmp_path):
    removed = []

    async def remove_header(response):
        removed.append(response.headers.pop("www-authenticate", None))

    with set_up(empty_deployment.url, empty_deployment.operator_key, tmp_path) as company:
        role = in_own_thread(role_by_the_python_client(company.mcp, remove_header))
    assert role == "web/frontend"
    assert any("resource_metadata" in (header or "") for header in removed)


def together(calls):
    ready = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (ready.wait(), call())[1], calls))


def test_on_the_deployed_stack_racing_redemptions_have_one_winner(deployment):
    link = deployment.admin("members/invite", user=DEV)["path"]
    browsers = [Browser(deployment) for _ in range(4)]
    presses = together([lambda browser=browser: browser.http.post(link) for browser in browsers])
    assert sorted(press.status_code for press in presses) == [303, 404, 404, 404]
    [client] = [Client(browser) for browser in browsers if browser.signed_in]

    code = client.code()
    answers = together([lambda: client.redeem(code)] * 4)
    assert sorted(answer.status_code for answer in answers) == [200, 400, 400, 400]
    [tokens] = [answer.json() for answer in answers if answer.status_code == 200]

    answers = together([lambda: client.refresh(tokens["refresh_token"])] * 4)
    assert len({answer.json()["refresh_token"] for answer in answers}) == 1
    assert client.works()
    assert client.post("revoke", token=client.access).status_code == 200
    assert not client.works()
