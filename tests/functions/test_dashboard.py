"""The dashboard over plain HTTP: who gets in, what is refused, and what each form does."""

import html
import json
import re

import pytest

from tests.support.browser import every_page
from tests.support.visitor import HOME, Visitor
from tests.support.wire import error

REVIEWER = "type=agents&space=team:engineering&name=code-reviewer"


@pytest.fixture
def admin(world):
    return Visitor(world)


def asks_for_a_key(response):
    return "Admin or operator key" in response.text


@pytest.mark.thorough
def test_every_page_needs_a_sign_in_and_carries_the_policy(world, admin):
    pages = every_page(
        "example", "stranded", "dev@example.com", [("agents", "organization", "draft")]
    )
    for name, path in pages.items():
        assert asks_for_a_key(Visitor(world, None).get(path))
        response = admin.get(path)
        assert response.status_code == (403 if name == "deployment" else 200), name
        assert "script-src 'self';" in response.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
        assert response.headers["cache-control"] == "no-store"
        assert response.text.count('method="post"') == response.text.count('name="token"')


@pytest.mark.parametrize(("who", "status"), [("assigned", 403), ("aps_wrong", 401)])
def test_only_an_admins_key_signs_in_and_none_is_echoed_or_logged(world, logs, who, status):
    response = Visitor(world, who).signed_in
    assert (response.status_code, asks_for_a_key(response)) == (status, True)
    assert world.key(who) not in response.text + logs()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("url", "secure"), [("http://localhost:1", False), ("https://a.example", True)]
)
def test_the_cookie_is_short_lived_closed_to_scripts_and_not_the_key(world, url, secure):
    visitor = Visitor(world, url=url)
    cookie = visitor.signed_in.history[0].headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=Lax", "Max-Age=14400"))
    assert ("Secure" in cookie) == cookie.startswith("__Host-") == secure
    [secret] = visitor.http.cookies.values()
    assert secret not in str(world.items())
    assert world.post("/v1/admin/whoami", secret, {}).status_code == 401


@pytest.mark.parametrize("ending", ["revoke", "rotate", "demote", "expire", "sign out"])
def test_a_session_dies_with_its_key(world, admin, ending):
    cookies, name = dict(admin.http.cookies), {"name": "administrator"}
    if ending == "sign out":
        admin.post("/dashboard", "sign_out")
    elif ending == "expire":
        [(table, item)] = [pair for pair in world.items() if pair[1]["sk"]["S"] == "pass"]
        item["data"]["S"] = json.dumps(
            json.loads(item["data"]["S"]) | {"expires": "2001-01-01T00:00Z"}
        )
        world.stack.database.load(table, item)
    else:
        more = {"revoke": {}, "rotate": {"key_hash": "0" * 64}, "demote": {"admin": False}}[ending]
        world.admin(f"connections/{ending.replace('demote', 'update')}", **name | more)
    admin.http.cookies = cookies
    assert asks_for_a_key(admin.get("content"))


def test_the_commands_link_works_once_and_is_no_session(world, cli):
    path = cli("dashboard", "--json").json["url"].partition("/dashboard")[2]
    first, second = Visitor(world, None), Visitor(world, None)
    second.http.cookies.set("apistash-1", path.partition("=")[2])
    assert asks_for_a_key(second.get("/dashboard"))
    assert not asks_for_a_key(first.get(f"/dashboard{path}"))
    assert "used already" in second.get(f"/dashboard{path}").text
    assert "admin or operator" in cli("dashboard", code=1, APISTASH_KEY=world.key("assigned")).err


@pytest.mark.parametrize(
    "forged",
    [
        {"token": ""},
        {"token": "0" * 64},
        {"headers": {"origin": "https://evil.example"}},
        {"headers": {"sec-fetch-site": "same-site"}},
    ],
)
def test_a_forged_form_changes_nothing(world, admin, forged):
    before = world.items()
    assert admin.post("teams", "create", name="new", **forged).status_code == 403
    admin.get("teams?do=create&name=new")
    assert world.items() == before


def test_another_account_looks_like_none(admin):
    other, missing = (admin.get(f"/dashboard/accounts/{slug}/content") for slug in ("solo", "none"))
    assert (other.status_code, other.text) == (403, missing.text)


def test_rendered_markdown_carries_no_html_and_loads_nothing(world, admin):
    text = "<b>a</b> ![i](https://a.example/i.png) [j](javascript:alert(1)) **bold**"
    world.put("code-reviewer", "team:engineering", identity=text)
    page = admin.get(f"item?{REVIEWER}&view=formatted").text
    prose = re.search('<div class="prose">(.*?)</div>', page, re.S)[1]
    assert set(re.findall(r"<(\w+)", prose)) == {"p", "a", "strong"}
    assert 'href="javascript' not in prose


@pytest.mark.thorough
def test_a_conflict_or_a_failure_keeps_what_was_typed(world, admin):
    typed = {"identity": "Mine <b>.", "base": 1}
    world.put("code-reviewer", "team:engineering", identity="Theirs.")
    conflict = admin.post(f"item/edit?{REVIEWER}", "save", **typed)
    assert conflict.status_code == 409

    def no_writes(sent, _):
        return error("AccessDeniedException") if sent.operation == "TransactWriteItems" else None

    with world.wire.hooked(no_writes):
        failure = admin.post(f"item/edit?{REVIEWER}", "save", **typed | {"base": 2})
    world.admin("content/delete", type="agents", space="team:engineering", name="code-reviewer")
    gone = admin.post(f"item/edit?{REVIEWER}", "save", **typed)
    token = admin.hidden("/dashboard", "token")
    admin.http.cookies.clear()
    ended = admin.http.post(
        f"{HOME}/item/edit?{REVIEWER}", data=typed | {"do": "save", "token": token}
    )
    assert [page.status_code for page in (failure, gone, ended)] == [500, 404, 401]
    assert all(html.escape("Mine <b>.") in page.text for page in (conflict, failure, gone, ended))


@pytest.mark.thorough
def test_the_queue_exposes_only_what_was_shown(world, admin):
    where = {"path": "a.md", "team": "engineering"}
    world.tool(world.author("team:engineering"), "create_resource", content="1", **where)
    shown = {"type": "resources", "space": "team:engineering", "name": "a.md", "exposed": "yes"}
    seen = admin.hidden("review", "digest")
    world.tool("writer", "delete_resource", **where)
    world.tool("writer", "create_resource", content="2", **where)
    assert admin.post("review", "expose", digest=seen, **shown).status_code == 409
    seen = admin.hidden("review", "digest")
    assert "Nothing awaits" in admin.post("review", "expose", digest=seen, **shown).text


@pytest.mark.thorough
def test_an_upload_comes_back_whole_and_never_as_a_page(admin):
    content = b"<script>\xff\r\n\0"
    admin.post("new?type=resources", "save", name="a.html", files={"file": ("a", content)})
    response = admin.get("item/download?type=resources&space=organization&name=a.html")
    assert (response.content, response.headers["content-type"]) == (
        content,
        "application/octet-stream",
    )


@pytest.mark.thorough
def test_a_stale_connection_form_does_not_undo_anothers_change(world, admin):
    page = "connection?name=pipeline"
    form = admin.open(page)
    world.admin("connections/update", name="pipeline", teams=[])
    assert admin.send(form, calls_per_minute="9").status_code == 200
    assert world.bootstrap("pipeline")["teams"] == []


@pytest.mark.thorough
def test_the_other_forms_do_what_they_say(world, logs):
    operator = Visitor(world, world.operator_key)
    for page, do, fields in [
        ("/dashboard/accounts", "create", {"account": "new", "scope": "personal"}),
        ("teams", "create", {"name": "web"}),
        ("members", "add", {"user": "New@example.com"}),
        ("member?user=new@example.com", "save", {"teams": "web", "base": "{}"}),
        ("member?user=new@example.com", "remove", {}),
        ("teams", "delete", {"name": "marketing", "with_content": "on"}),
        ("outbound", "allow", {"host": "a.example"}),
        ("outbound", "set", {"name": "a", "host": "a.example", "secret": "never-seen"}),
        ("outbound", "delete", {"name": "a"}),
        ("plan", "save", world.admin("accounts/get")["limits"] | {"agents": 9, "base": "{}"}),
        ("new?type=tools", "save", {"name": "a", "method": "GET", "url": "https://a.example/"}),
        ("new?type=prompts", "save", {"name": "a", "template": "t"}),
        (f"item?{REVIEWER}", "rename", {"new_name": "critic"}),
        ("item?type=agents&space=organization&name=draft", "delete", {}),
        ("connection?name=pipeline", "rotate", {"overlap": 0}),
    ]:
        assert operator.post(page, do, **fields).status_code == 200, (page, do)
    assert " ".join(entry["action"] for entry in reversed(world.audit()[:14])) == (
        "team.create member.create member.update member.delete team.delete account.hosts "
        "secret.set secret.delete account.plan tool.create prompt.create agent.rename "
        "agent.delete connection.rotate"
    )
    refused = operator.post("outbound", "set", name="A!", host="a.example", secret="never-seen")
    assert (refused.status_code, "never-seen" in refused.text + logs()) == (400, False)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "page",
    [
        "content?type=x",
        "item",
        "item/history?type=agents&name=draft&old=x",
        "audit?days=x&after=%ff",
        "x",
    ],
)
def test_a_bad_address_is_a_clear_refusal(admin, page):
    assert admin.get(page).status_code in (400, 404)
