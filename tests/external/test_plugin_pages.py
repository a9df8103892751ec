"""A Plugin's pages in Chromium."""

from tests.support.browser import chromium, serious_faults, sign_in
from tests.support.plugins import GUARD, hooks, kit
from tests.support.upstream import Theirs


def test_its_page_and_its_review_fit_a_phone_and_have_no_serious_fault(world, cli, tmp_path):
    theirs = Theirs(tmp_path / "theirs", kit())
    cli("push", theirs.address)
    theirs.commit(hooks("check --" + "long" * 40) | {"hooks/guard.py": f"{GUARD}# More.\n"})
    [updated] = cli("upstream", "update", "--json").json["updated"]
    item = "type=plugins&space=organization&name=kit"
    with world.served() as url, chromium() as browser:
        page = browser.new_page(bypass_csp=True)
        sign_in(page, url, world.key("administrator"))
        page.set_viewport_size({"width": 390, "height": 800})
        for path in (f"item?{item}", f"proposal?id={updated['proposal']}"):
            page.goto(f"{url}/dashboard/accounts/example/{path}")
            assert "the hook on PreToolUse" in page.locator("#runs").inner_text()
            assert theirs.address in page.locator("#upstream").inner_text()
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            assert not serious_faults(page)
