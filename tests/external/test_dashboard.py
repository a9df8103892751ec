"""The dashboard in Chromium."""

import pytest
from playwright.sync_api import expect

from apistash.store import layout
from tests.support.browser import chromium, every_page, serious_faults, sign_in
from tests.support.skills import main_file, put_skill
from tests.support.visitor import HOME
from tests.support.world import refused

SCRIPT = "\"'></textarea></pre><script>window.ran=1</script><img src=x onerror=window.ran=1>"
USER = "<script>window.ran=1</script>@example.com"
REVIEWER = {"type": "agents", "space": "team:engineering", "name": "code-reviewer"}


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def local(world):
    with world.served() as world.url:
        yield world


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def follow(page, *names):
    for name in names:
        click(page, name, "link")


@pytest.mark.parametrize("where", ["local", "deployment"])
def test_an_administrators_visit(request, where):
    stack = request.getfixturevalue(where)
    page = request.getfixturevalue("page")
    stack.tool(
        stack.author("team:legal", teams=["legal"]),
        "create_resource",
        path="a.md",
        team="legal",
        content="Text.",
    )
    first = stack.bootstrap("assigned")["agent"]
    sign_in(page, stack.url, stack.key("administrator"))

    follow(page, "Content")
    page.get_by_label("Space").select_option("team:engineering")
    click(page, "Search")
    follow(page, "code-reviewer", "Edit")
    page.get_by_label("Identity").fill("You are kind.")
    rows = page.locator("ol.rows > li")
    rows.nth(3).get_by_role("button", name="Remove").click()
    rows.nth(1).get_by_label("Loaded").select_option("always")
    rows.nth(1).get_by_role("button", name="Move up").press("Enter")
    click(page, "Add a component")
    rows.last.get_by_label("Key", exact=True).fill("tone")
    rows.last.get_by_label("Loaded").select_option("conditional")
    rows.last.get_by_label("Load when").fill("The change is large.")
    rows.last.get_by_label("Instructions").fill("Take a break.")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Component 4, key: is a duplicate")
    rows.last.get_by_label("Key", exact=True).fill("breaks")
    click(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    role = stack.bootstrap("assigned")["agent"]
    assert (role["version"], role["behavior"]["identity"]) == (2, "You are kind.")
    assert [each["key"] for each in role["behavior"]["always_on"]] == [
        "migrations",
        "tone",
        "verdict",
    ]
    assert [each["load_when"] for each in role["available_context"]] == ["The change is large."]

    follow(page, "History")
    expect(page.locator(".diff .ins").first).to_contain_text("kind")
    click(page, "Roll back to version 1")
    expect(page.get_by_role("status")).to_contain_text("active")
    assert stack.bootstrap("assigned")["agent"] == first

    follow(page, "Review queue", "Review a.md")
    click(page, "Approve and expose version 1")
    expect(page.get_by_text("Nothing awaits you")).to_be_visible()
    assert stack.mcp("writer", "resources/list")["resources"][0]["name"] == "a.md"

    follow(page, "Connections", "View as unassigned")
    expect(page.locator("#verdicts")).to_contain_text("writer@example.com is not in it")

    follow(page, "Connections", "New Connection")
    page.get_by_label("Name", exact=True).fill("desk")
    page.get_by_label("legal").check()
    page.get_by_label("Assigned role").select_option("organization/code-reviewer")
    click(page, "Add a grant")
    page.get_by_label("In", exact=True).select_option("team:legal")
    for box in ("prompts", "create"):
        rows.get_by_label(box).check()
    click(page, "Create and show the key")
    key = page.locator("#key pre").inner_text()
    assert stack.bootstrap(key)["teams"][0]["can_create"]["prompts"]
    follow(page, "Done")
    page.get_by_label("legal", exact=True).uncheck()
    click(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert stack.bootstrap(key)["teams"] == []
    click(page, "Revoke…")
    click(page, "Yes, revoke the Connection desk")
    expect(page.get_by_role("status")).to_contain_text("Revoked")
    with refused("unauthenticated"):
        stack.bootstrap(key)


def test_opening_and_saving_changes_no_byte(local, page):
    text = "\n\r\n a\0\r\u2028 \n"
    component = {
        "key": "a",
        "name": "",
        "load_when": f"a{text}",
        "description": text,
        "instructions": text,
    }
    local.put("a", identity=text, description=text, components=[component], front_matter={"a": 1})
    sign_in(page, local.url, local.key("administrator"))
    follow(page, "a", "Edit")
    click(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("no version was made")


@pytest.fixture
def hostile(local):
    """Script in every text field. Returns the address of every page."""
    texts = dict.fromkeys(
        ("name", "category_name", "description", "load_when", "instructions"), SCRIPT
    )
    definitions = {
        "agents": {
            "identity": SCRIPT,
            "components": [texts | {"key": "a"}],
            "front_matter": {SCRIPT: SCRIPT},
        },
        "rules": {"instructions": SCRIPT, "load_when": SCRIPT, "globs": [SCRIPT]},
        "prompts": {"template": SCRIPT, "arguments": [{"name": "a", "description": SCRIPT}]},
        "resources": {"content": SCRIPT, "mime_type": "text/markdown; a=<script>"},
        "tools": {"url": f"https://localhost/{SCRIPT}", "headers": {"a": SCRIPT}},
    }
    local.admin("members/put", user=USER, teams=["legal"])
    local.author("own", user=USER, assignment={"name": "draft"})
    items = [(type, f"user:{USER}", SCRIPT if type == "resources" else "a") for type in definitions]
    for type, space, name in items:
        for description in ("First.", SCRIPT):
            definition = definitions[type] | {"description": description}
            local.admin(
                "content/put", type=type, space=space, name=name, definition=definition, note=SCRIPT
            )
    files = {"<img src=x onerror=window.ran=1>": SCRIPT.encode()}
    put_skill(local, "a", files | {"SKILL.md": main_file("a", SCRIPT)}, space=f"user:{USER}")
    items.append(("skills", f"user:{USER}", "a"))
    local.tool(
        local.author("team:engineering", name="b"),
        "create_resource",
        path=SCRIPT,
        team="engineering",
        content="",
    )
    paths = [*every_page("example", "writer", USER, items).values(), *proposed(local, definitions)]
    return [local.url + path for path in paths]


def proposed(local, definitions):
    """Yields the pages of a new Agent's proposal, and of one that clashes."""
    for name in ("new", "code-reviewer"):
        place = REVIEWER | {"name": name, "note": SCRIPT}
        id = local.admin("content/put", definition=definitions["agents"], propose=True, **place)[
            "proposal"
        ]
        local.admin("proposals/approve", "administrator", proposal=id, comment=SCRIPT)
        yield f"{HOME}/proposal?id={id}"
    local.put("code-reviewer", REVIEWER["space"], identity=SCRIPT * 2)
    yield from (f"{HOME}/proposal/edit?id={id}", f"{HOME}/review?closed=on")


def test_script_in_every_field_stays_inert_even_without_the_policy(local, hostile):
    with chromium() as browser:
        page, requests = browser.new_page(bypass_csp=True), []
        page.on("request", lambda request: requests.append(request.url))
        sign_in(page, local.url, local.operator_key)
        shown = 0
        for url in hostile:
            assert page.goto(url).status == 200, url
            shown += "window.ran" in page.content()
            if page.locator("main form:not([method]) input[name=search]").count():
                page.locator("[name=search]").fill(SCRIPT)
                click(page, "Search")
                page.wait_for_url("**search=*")
            assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1], url
    assert shown > 25
    assert all(url.startswith(f"{local.url}/dashboard") and url[-2:] != "/x" for url in requests)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_axe_finds_nothing_serious_and_no_page_scrolls_sideways(
    local, hostile, page, scheme, width
):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{local.url}/dashboard")
    assert serious_faults(page) == []
    sign_in(page, local.url, local.operator_key)
    for url in hostile:
        page.goto(url)
        assert serious_faults(page) == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url


def test_a_thousand_agents_are_paged(local, page):
    store = local.stack.store()
    account = next(store.lists.accounts()).tenant
    head = next(store.lists.heads_in(account.space, "agents"))
    for n in range(995):
        copy = head.but(name=f"agent-{n:03}")
        local.stack.database.load(
            "apistash-content", layout.address_of(copy).key | layout.encode(copy)
        )
    sign_in(page, local.url, local.key("administrator"))
    follow(page, "Content")
    pages = []
    while True:
        page.wait_for_load_state()
        pages.append(page.locator("a.name").evaluate_all("links => links.map(link => link.href)"))
        if not (onward := page.get_by_role("link", name="Next")).count():
            break
        page.goto(local.url + onward.get_attribute("href"))
    assert [len(each) for each in pages] == [50] * 20
    assert len({link for each in pages for link in each}) == 1000
    follow(page, "Previous")
    expect(page.locator("a.name").first).to_have_text("agent-900")
