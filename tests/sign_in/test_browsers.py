"""Invitations, a member's own page, and the way into the dashboard."""

import re
from contextlib import nullcontext

import pytest

from tests.support.signing_in import DEV, Browser, Client
from tests.support.visitor import form_in, forms_in
from tests.support.world import refused

thorough = pytest.mark.thorough


def test_an_invitation_works_once_on_a_press_within_seven_days(world, later):
    link, late = (world.admin("members/invite", user=DEV)["path"] for _ in range(2))
    browser = Browser(world)
    assert DEV in browser.http.get(link).text
    assert browser.http.post(link, headers={"sec-fetch-site": "cross-site"}).status_code == 403
    assert not browser.signed_in
    later(days=6, hours=23)
    assert browser.http.post(f"{link}&then=//evil.example").headers["location"] == "/o/example"
    assert f"apistash login {browser.issuer}" in browser.home().text
    assert Browser(world).http.post(link).status_code == 404
    later(hours=1)
    assert Browser(world).http.post(late).status_code == 404


def test_a_used_link_leads_on_in_the_browser_that_it_signed_in(world):
    link, then = world.admin("members/invite", user=DEV)["path"], "/authorize?a"
    browser = Browser(world)
    browser.http.post(link)
    assert browser.http.get(f"{link}&then={then}").headers["location"] == f"/o/example{then}"
    assert Browser(world).http.get(f"{link}&then={then}").status_code == 404


@thorough
@pytest.mark.parametrize("moment", ["Query", "TransactWriteItems"])
def test_of_two_presses_that_overlap_one_wins(world, moment):
    link = world.admin("members/invite", user=DEV)["path"]
    first, second = Browser(world), Browser(world)
    with world.wire.before(moment, lambda: first.http.post(link)):
        second.http.post(link)
    assert (first.signed_in, second.signed_in) == (True, False)


@thorough
@pytest.mark.parametrize("overlap", [False, True])
def test_a_double_click_on_an_invitation_signs_in_once(world, later, overlap):
    link, browser = world.admin("members/invite", user=DEV)["path"], Browser(world)
    form, another_page = (dict(forms_in(browser.http.get(link))[0].pairs) for _ in range(2))

    def first_click():
        """The browser drops its answer, cookie and all."""
        assert Browser(world).http.post(link, data=form).status_code == 303

    with world.wire.before("TransactWriteItems", first_click) if overlap else nullcontext():
        if not overlap:
            first_click()
        assert browser.http.post(link, data=form).status_code == 303
    assert browser.signed_in
    assert [each["kind"] for each in world.admin("sign_ins/list")["items"]] == ["browser"]
    assert Browser(world).http.get(link).status_code == 404
    assert Browser(world).http.post(link, data=another_page).status_code == 404
    later(minutes=5)
    assert Browser(world).http.post(link, data=form).status_code == 404


@thorough
def test_signing_out_of_the_dashboard_signs_the_browser_out_too(world, browser):
    laptop = Client(browser, "apistash").sign_in()
    page = browser.http.get("/o/example/dashboard", follow_redirects=True)
    form = form_in(page, "sign_out")
    for _ in range(2):
        browser.http.post(form.action, data=dict(form.pairs), follow_redirects=True)
    assert (browser.signed_in, browser.http.get(page.url).status_code) == (False, 401)
    assert laptop.works()


@thorough
def test_signing_out_of_a_dashboard_session_that_has_run_out_still_ends_both(browser, later):
    form = form_in(browser.http.get("/o/example/dashboard", follow_redirects=True), "sign_out")
    later(hours=5)
    assert browser.signed_in
    browser.http.post(form.action, data=dict(form.pairs), follow_redirects=True)
    assert not browser.signed_in


@thorough
def test_each_sign_in_names_its_device(world):
    browser = Browser(world)
    browser.http.headers["user-agent"] = (
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) "
        "Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0"
    )
    browser.http.post(world.admin("members/invite", user=DEV)["path"])
    Client(browser).sign_in()
    for device in ("work-laptop", "<b>home\N{RIGHT-TO-LEFT OVERRIDE}\x1b\n pc"):
        command = Client(browser, "apistash")
        command.tokens = command.redeem(command.code(), device=device).json()
        command.refresh()
    devices = sorted(each["device"] for each in world.admin("sign_ins/list")["items"])
    assert devices == ["<b>home pc", "Edge on macOS", "Edge on macOS", "work-laptop"]
    browser.http.get("/o/example/dashboard", follow_redirects=True)
    for page in (browser.home(), browser.http.get("/dashboard/accounts/example/you")):
        assert ("work-laptop" in page.text, "&lt;b&gt;home pc" in page.text) == (True, True)


@thorough
def test_a_deployed_cookie_is_secure_and_for_one_host(world):
    link = world.admin("members/invite", user=DEV)["path"]
    answer = Browser(world).http.post(link, headers={"x-forwarded-proto": "https"})
    assert re.fullmatch(r"__Host-.*; Path=/; Secure; HttpOnly; .*", answer.headers["set-cookie"])


@thorough
def test_a_member_makes_a_link_for_another_browser_but_not_by_command(world, browser):
    page = browser.press(browser.home(), do="link")
    (other := Browser(world)).http.post(re.search(r"<pre>(http\S+code=\S+)</pre>", page.text)[1])
    assert DEV in other.home().text
    with refused("permission_denied"):
        world.admin("members/invite", Client(browser, "apistash").sign_in().access, user=DEV)


@thorough
def test_members_see_and_end_their_own_sign_ins_and_nobody_elses(world, browser):
    world.admin("members/put", user="dev@other.example")
    theirs = Client(Browser.invited(world, "dev@other.example"), name="Theirs").sign_in()
    mine, token = (
        Client(browser, name="Mine").sign_in(),
        Client(browser, "apistash").sign_in().access,
    )
    own = {e["client"]: e for e in world.admin("sign_ins/list", token)["items"]}
    assert {name: entry["current"] for name, entry in own.items()} == {
        "Browser": False,
        "Mine": False,
        "The apistash command": True,
    }
    [other] = [
        e["sign_in"] for e in world.admin("sign_ins/list")["items"] if e["client"] == "Theirs"
    ]
    with refused("permission_denied"):
        world.admin("sign_ins/list", token, user="dev@other.example")
    with refused("permission_denied"):
        world.admin("sign_ins/end", token, user="dev@other.example", sign_in=other)
    for id in (other, own["Mine"]["sign_in"]):
        browser.press(browser.home(), do="end", id=id)
    assert (mine.works(), theirs.works()) == (False, True)
    cookies = dict(browser.http.cookies)
    browser.press(browser.home(), do="end", id=own["Browser"]["sign_in"])
    browser.http.cookies.update(cookies)
    assert not browser.signed_in


@thorough
def test_the_dashboard_opens_for_a_browsers_sign_in_and_never_for_a_token(world, browser):
    token = Client(browser, "apistash").sign_in().access
    assert world.post("/dashboard/link", token, {}).json() == {"path": "/o/example/dashboard"}
    typed = Browser(world).http.post("/dashboard", data={"key": token})
    assert (typed.status_code, "set-cookie" in typed.headers) == (403, False)

    page = browser.http.get("/dashboard?sign_in=Example", follow_redirects=True)
    assert (page.status_code, "Sign out" in page.text) == (200, True)
    world.admin("members/suspend", user=DEV, suspended=True)
    assert browser.http.get(page.url).status_code == 401
