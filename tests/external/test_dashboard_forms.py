"""Every form in Chromium, as people really use it, and the editor's Back and reload in Firefox."""

import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, serious_faults, sign_in
from tests.support.every_form import FORMS, ITEM, REVIEWER, SKILL, TEAM, VALUE, furnished
from tests.support.firefox import firefox
from tests.support.visitor import HOME
from tests.support.wire import error

EDIT = f"{HOME}/item/edit?{ITEM}"
TYPED = "\nTyped </textarea> text."
every_form = pytest.mark.parametrize("case", FORMS.values(), ids=FORMS)
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def world():
    world = furnished()
    world.invoke = world.stack.invoke
    with world.served(lambda *request: world.invoke(*request)) as world.url:
        yield world


@pytest.fixture
def page(browser, world):
    with browser.new_context(base_url=world.url) as context:
        page = context.new_page()
        page.warnings, page.errors = [], []
        page.on("dialog", lambda dialog: (page.warnings.append(dialog.type), dialog.accept()))
        page.on("pageerror", lambda error: page.errors.append(error))
        context.request.post("/dashboard", form={"key": world.operator_key}, max_redirects=0)
        yield page
        assert page.errors == []


def press(page, button):
    with page.expect_navigation():
        (page.get_by_role("button", name=button) if isinstance(button, str) else button).click()


def filled(page, case):
    """Opens the form and types in it. Returns its button."""
    if case.key:
        page.context.request.post("/dashboard", form={"key": case.key}, max_redirects=0)
    page.goto(case.path)
    held = (f':has([name="{k}"][value="{v}"])' for k, v in (case.held | {"do": case.do}).items())
    form = page.locator(f"main form{''.join(held)}").first
    form.evaluate("form => form.closest('details')?.setAttribute('open', '')")
    for name, value in case.typed.items():
        if isinstance(value, list):
            for box in form.locator(f'[name="{name}"]').all():
                box.set_checked(box.get_attribute("value") in value)
        else:
            form.locator(f'[name="{name}"]').fill(value)
    return form.locator("button:not([type=button])")


def resend_button(page, case):
    for secret in page.get_by_label(", again").all():
        secret.fill(case.typed.get("secret", VALUE))
    return page.locator("[data-resend] button")


@contextmanager
def slow_first_answer(world):
    """Holds the answer to a form until it has been sent again, as a slow network would."""
    sent, again = [], threading.Event()

    def invoke(function, event, *more):
        if posted := event["requestContext"]["http"]["method"] == "POST":
            sent.append(event)
        if first := posted and len(sent) == 1:
            answer = world.stack.invoke(function, event, *more)
            again.wait(20)
        elif posted:
            again.set()
        return answer if first else world.stack.invoke(function, event, *more)

    world.invoke = invoke
    yield
    world.invoke = world.stack.invoke
    assert len(sent) == 2


def assert_done(page):
    expect(page.locator("[role=status], #key")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


@every_form
def test_a_double_click_a_reload_and_back_act_once(world, page, case):
    before, button = case.entries(world), filled(page, case)
    if case.warns:
        press(page, button)
        expect(page.locator("#consequences")).to_contain_text(case.warns)
        assert case.entries(world) == before
        button = resend_button(page, case)
    with slow_first_answer(world):
        button.evaluate("button => { button.click(); setTimeout(() => button.click(), 300) }")
        assert_done(page)
    keys = page.locator("#key pre").all_inner_texts()
    page.reload()
    assert page.locator("#key pre").all_inner_texts() == keys
    assert all(world.bootstrap(key) for key in keys)
    if case.warns:  # Back leads to the answer to a form, which a browser asks to send again
        with pytest.raises(Exception, match="ERR_CACHE_MISS"):
            page.go_back()
        page.wait_for_selector("#main-frame-error")
        page.reload()
        assert_done(page)
    else:
        page.go_back()
        expect(page.locator("#draft")).to_have_count(0)
    assert case.entries(world) == [case.action, *before]


@every_form
def test_a_form_outlives_an_ended_session_and_a_lost_answer(world, page, case):
    def lose_the_answer(sent, forward):
        if "receipt#" in str(sent.request.get("TransactItems")) and "Write" in sent.operation:
            forward()
            return error("AccessDeniedException")
        return None

    before, button = case.entries(world), filled(page, case)
    page.context.clear_cookies()
    press(page, button)
    page.get_by_label("Admin or operator key").fill(case.key or world.operator_key)
    press(page, "Sign in")
    with world.wire.hooked(lose_the_answer):
        for _ in range(1 + bool(case.warns)):
            press(page, resend_button(page, case))
    expect(page.get_by_role("heading", level=1)).to_have_text("That may not have been done")
    press(page, resend_button(page, case))
    assert_done(page)
    assert case.entries(world) == [case.action, *before]


@pytest.mark.parametrize("name", [name for name, case in FORMS.items() if case.overtake])
def test_a_second_admins_namesake_is_left_alone(world, page, name):
    button = filled(page, case := FORMS[name])
    case.overtake(world)
    before = case.entries(world)
    press(page, button)
    expect(page.get_by_role("alert")).to_be_visible()
    assert case.entries(world) == before


def save_meanwhile(world):
    old = world.admin("content/get", **REVIEWER)["definition"]
    world.put("code-reviewer", TEAM, **old | {"identity": "Theirs."})


def assert_both_changes_are_kept(world):
    agent = world.admin("content/get", **REVIEWER)["definition"]
    first, second = agent["components"][:2]
    assert (agent["identity"], first["key"], first["instructions"]) == (
        "Theirs.",
        "migrations",
        TYPED,
    )
    assert (second["key"], second["instructions"][:12]) == ("tone", "Be specific.")


def test_reordered_and_typed_work_comes_back_whole_in_chromium(world, page):
    page.goto(EDIT)
    page.get_by_role("button", name="Move down").first.click()
    page.get_by_label("Instructions").first.fill(TYPED)
    page.get_by_role("link", name="History").click()
    page.wait_for_url("**/history?**")
    save_meanwhile(world)
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("#draft")).to_contain_text("Your unsaved changes are back")
    assert page.warnings == ["beforeunload"] * 2
    press(page, "Save")
    assert_both_changes_are_kept(world)


@pytest.mark.parametrize("cached_pages", [0, 3])
def test_reordered_and_typed_work_comes_back_whole_in_firefox(world, tmp_path, cached_pages):
    with firefox(tmp_path, **{"browser.sessionhistory.max_total_viewers": cached_pages}) as browser:
        browser.do("Navigate", url=world.url + EDIT)
        browser.fill("[name=key]", world.operator_key)
        browser.click("button.primary")
        browser.click("ol.rows [data-row=down]")
        browser.fill("ol.rows textarea", TYPED)
        browser.click("a[href*=history]")
        assert "Version 2" in browser.text("#diff ~ *, .list")
        save_meanwhile(world)
        for move in ("Back", "Refresh"):
            browser.do(move)
            assert "Your unsaved changes are back" in browser.text("#draft")
        browser.click(".save button")
        assert "their changes are kept" in browser.text("[role=status]")
    assert_both_changes_are_kept(world)


def test_a_clash_is_decided_on_the_page(world, page):
    page.goto(EDIT)
    page.get_by_label("Identity").fill("Mine.")
    save_meanwhile(world)
    press(page, "Save")
    assert serious_faults(page) == []
    page.get_by_label("Keep mine").check()
    press(page, "Save")
    assert world.admin("content/get", **REVIEWER)["definition"]["identity"] == "Mine."


def test_typing_after_keep_theirs_moves_the_choice_and_is_saved(world, page):
    page.goto(EDIT)
    page.get_by_label("Identity", exact=True).fill("Mine.")
    save_meanwhile(world)
    press(page, "Save")
    page.get_by_label("Keep theirs").check()
    page.get_by_label("Instructions").first.fill("Elsewhere.")
    expect(page.get_by_label("Keep theirs")).to_be_checked()
    page.get_by_role("textbox", name="Identity").fill("Theirs and mine.")
    expect(page.get_by_label("Keep mine")).to_be_checked()
    press(page, "Save")
    assert world.admin("content/get", **REVIEWER)["definition"]["identity"] == "Theirs and mine."


def test_a_removed_row_stays_in_its_place_until_it_is_put_back_or_saved(world, page):
    def keys():
        return [
            c["key"] for c in world.admin("content/get", **REVIEWER)["definition"]["components"]
        ]

    before = keys()
    page.goto(EDIT)
    remove = page.get_by_role("button", name="Remove")
    remove.first.scroll_into_view_if_needed()
    for _ in range(2):
        remove.first.click()
    undo = page.get_by_role("button", name="Undo")
    expect(undo.last).to_be_focused()
    expect(undo.first).to_be_in_viewport()
    page.reload()
    undo.first.click()
    assert serious_faults(page) == []
    press(page, "Save")
    assert keys() == [before[0], *before[2:]]


@pytest.mark.parametrize("label", ["Upload a file", "Replace it with a file"])
def test_a_file_that_a_reload_forgets_is_asked_for_again(world, page, label):
    file = {"name": "b.sh", "mimeType": "text/plain", "buffer": b"echo 2"}
    page.goto(f"{HOME}/item/edit?{SKILL}")
    if label == "Upload a file":
        page.get_by_role("button", name="Add a file").click()
    page.get_by_label("Path").last.fill("b.sh")
    page.get_by_label(label).set_input_files(file)
    for _ in range(2):
        page.reload()
        expect(page.get_by_text("Choose b.sh again")).to_have_count(1)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label(label)).to_be_focused()
    page.get_by_label(label).set_input_files(file)
    press(page, "Save")
    assert page.request.get(f"{HOME}/item/download?{SKILL}&file=b.sh").body() == b"echo 2"


@pytest.mark.parametrize("name", ["approve proposal", "publish"])
def test_a_typed_comment_goes_with_the_step_that_is_pressed(world, page, name):
    button = filled(page, FORMS[name])
    page.get_by_label("Add a comment").fill("Read it twice.")
    press(page, button)
    expect(page.locator(".remark")).to_have_text("Read it twice.")
    assert (page.warnings, page.locator("#draft").count()) == ([], 0)


@pytest.mark.parametrize("button", ["Make a new key", "Revoke", "Sign out"])
def test_another_form_warns_of_unsaved_settings(page, button):
    page.goto(f"{HOME}/connection?name=pipeline")
    page.get_by_label("Tool policy").fill("list_*")
    page.get_by_text("Rotate").click()
    press(page, button)
    assert page.warnings == ["beforeunload"]


def test_cancelling_a_confirmation_keeps_what_was_typed(page):
    page.goto(f"{HOME}/connection?name=assigned")
    page.get_by_label("engineering", exact=True).uncheck()
    press(page, "Save")
    assert serious_faults(page) == []
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_label("engineering", exact=True)).not_to_be_checked()
    press(page, "Discard them")
    expect(page.get_by_label("engineering", exact=True)).to_be_checked()


def test_a_skill_gets_a_file_through_a_refusal(world, page):
    page.goto(f"{HOME}/item/edit?{SKILL}")
    page.get_by_role("button", name="Add a file").click()
    file = {"name": "a.eml", "mimeType": "message/rfc822", "buffer": b"From: a\r\n\r\n\xff"}
    page.get_by_label("Upload a file").set_input_files(file)
    page.get_by_label("Path").last.fill("../a")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("File 2, path: must be")
    page.get_by_label("Path").last.fill("mail/a.eml")
    press(page, "Save")
    assert (
        page.request.get(f"{HOME}/item/download?{SKILL}&file=mail/a.eml").body() == file["buffer"]
    )


def test_on_a_phone_actions_and_the_account_show_and_a_switch_stays_put(world, page):
    page.set_viewport_size({"width": 375, "height": 700})
    for n in range(20):
        world.put(f"long-{n}", identity="A line.\n" * 2000)
    page.goto(f"{HOME}/item?type=agents&space=organization&name=long-0")
    expect(page.get_by_role("button", name="Delete")).to_be_in_viewport()
    expect(page.locator(".account.current")).to_be_in_viewport()
    page.goto(f"{HOME}/content")
    switch = page.get_by_role("switch", name="long-9")
    switch.scroll_into_view_if_needed()
    top = switch.bounding_box()["y"]
    press(page, switch)
    expect(switch).not_to_be_checked()
    page.wait_for_load_state()
    assert switch.bounding_box()["y"] == pytest.approx(top, abs=3)


def test_an_upload_a_secret_and_the_secure_cookie_on_the_deployment(deployment, browser):
    content, key = bytes(range(256)) * 1024, deployment.key("administrator")
    with browser.new_context(base_url=deployment.url) as context:
        page = context.new_page()
        sign_in(page, deployment.url, key)
        page.goto(f"{HOME}/new?type=resources")
        page.get_by_label("Path").fill("a.bin")
        file = {"name": "a.bin", "mimeType": "application/octet-stream", "buffer": content}
        page.get_by_label("Or upload a file").set_input_files(file)
        press(page, "Create")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.path().read_bytes() == content
        press(page, filled(page, FORMS["new secret"]))
        assert_done(page)
    [secret] = deployment.admin("secrets/list")["items"]
    stored = deployment.client("ssm").get_parameters_by_path(
        Path="/apistash", Recursive=True, WithDecryption=True
    )
    assert [p["Value"] for p in stored["Parameters"] if p["Name"].endswith(secret["id"])] == [VALUE]

    # API Gateway adds this header. ministack serves plain HTTP, and passes it on.
    secured = {"x-forwarded-proto": "https"}
    cookie = deployment.http.post("/dashboard", data={"key": key}, headers=secured)
    pair, *attributes = cookie.headers["set-cookie"].split("; ")
    assert pair.startswith("__Host-")
    assert {"Secure", "HttpOnly", "Path=/", "SameSite=Lax"} <= set(attributes)
    for sent, status in ((pair, 200), (pair.removeprefix("__Host-"), 401)):
        assert deployment.http.get(HOME, headers=secured | {"cookie": sent}).status_code == status
