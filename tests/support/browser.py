"""Chromium, driven by Playwright, and a walk through every page of the dashboard."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from tests.support.peers import NODE_MODULES

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


def sign_in(page, url, key):
    """From an account's home page, it goes on to the list of content."""
    page.goto(f"{url}/dashboard")
    page.get_by_label("Admin or operator key").fill(key)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_selector("body.app")
    if page.title().startswith("Home"):
        page.get_by_role("link", name="Content", exact=True).click()
        page.wait_for_url("**/content")


def every_page(account, connection, user, items):
    """Paths by name. `items` are (type, space, name)."""
    plain = "content review connections connections/new devices view-as teams members outbound"
    plain += " webhooks library plan audit"
    pages = {name: name for name in plain.split()} | {
        "home": "",
        "found": "library?search=the",
        "connection": f"connection?{urlencode({'name': connection})}",
        "explained": f"view-as?{urlencode({'connection': connection})}",
        "member": f"member?{urlencode({'user': user})}",
    }
    for type, space, name in items:
        query = urlencode({"type": type, "space": space, "name": name})
        pages |= {
            f"{type}/{page}": f"{page}?{query}" for page in ("item", "item/edit", "item/history")
        }
        pages |= {f"{type}/{page}": f"{page}?type={type}" for page in ("new", "content")}
    inside = {name: f"/dashboard/accounts/{account}/{page}" for name, page in pages.items()}
    return inside | {"accounts": "/dashboard/accounts", "deployment": "/dashboard/audit"}


def serious_faults(page):
    page.evaluate((NODE_MODULES / "axe-core" / "axe.min.js").read_text())
    found = page.evaluate("axe.run({preload: false})")["violations"]
    serious = (each for each in found if each["impact"] in ("serious", "critical"))
    return [(each["id"], each["nodes"][0]["html"]) for each in serious]
