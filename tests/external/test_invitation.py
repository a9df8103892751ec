"""An invited person's way in and out, in Chromium over a slow network."""

from tests.support.browser import chromium
from tests.support.signing_in import DEV


def test_a_double_click_signs_in_once_and_sign_out_ends_it(world):
    with world.served() as url, chromium() as browser:
        page, presses = browser.new_page(), []
        page.on("request", lambda sent: presses.append(sent) if sent.method == "POST" else None)
        page.goto(url + world.admin("members/invite", user=DEV)["path"])
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        slow = {"offline": False, "latency": 1500, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", slow)
        page.evaluate(
            """() => {
              const button = document.querySelector("button");
              button.click();
              setTimeout(() => button.click(), 700);
            }"""
        )
        page.get_by_text("You are signed in").wait_for()
        [signed_in] = world.admin("sign_ins/list")["items"]
        assert (len(presses), signed_in["device"]) == (2, "Chrome on Linux")

        network.send("Network.emulateNetworkConditions", slow | {"latency": 0})
        page.get_by_role("link", name="Open the dashboard").click()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("heading", name="Sign in to example").wait_for()
        assert world.admin("sign_ins/list")["items"] == []
