"""From a wrong line to a proven fix, with the real commands, server, clients and browser.

A developer with no rights proposes the fix. Their lead hears of it, evaluates it, and publishes it.
"""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, serious_faults
from tests.support.command import serving
from tests.support.evaluating import JAVASCRIPT, PYTHON, RULE, cases_file, obedient
from tests.support.laptop import Laptop
from tests.support.stand_in import model, text_of
from tests.support.webhooks import receiving

WRONG = "Write all code in Python."
DEV, LEAD = "dev@acme.example", "lead@acme.example"
COMPANY = f"""\
account: acme
teams: [web]
members:
  - {{user: {DEV}, teams: [web]}}
  - {{user: {LEAD}, teams: [web], maintains: [web]}}
review: [{{space: "team:web"}}]
rules:
  - name: language
    space: team:web
    instructions: "{WRONG}\\nKeep it short."
connections:
  - {{name: dev, user: {DEV}, teams: [web]}}
  - {{name: lead, user: {LEAD}, teams: [web], member_rights: true}}
"""


def signed_in(home, url, key):
    laptop = Laptop(home)
    laptop.run("apistash", "login", url, stdin=key)
    return laptop


def fix_the_rule(dev, client, project):
    """Returns the proposal's ID. Codex has no rule files, so there the command opens an editor."""
    why = "-m", "We left Python last year.", "--json"
    if client == "codex":
        command = "env", "EDITOR=sed -i s/Python/JavaScript/", "apistash", "propose", "web/language"
    else:
        [file] = (project / ".claude/rules").glob("*language*.md")
        file.write_text(file.read_text().replace(WRONG, RULE))
        command = "apistash", "propose"
    return json.loads(dev.run(*command, *why, cwd=project))["id"]


def read_and_publish(link, key):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.goto(f"http://{urlsplit(link).netloc}/dashboard")
        page.get_by_label("key").fill(key)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_selector("body.app")
        page.goto(link)
        result = page.locator(".evaluation")
        for said in ("Better", "+100 points", LEAD, "their own report", PYTHON, JAVASCRIPT):
            expect(result).to_contain_text(said)
        assert serious_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        for name in ("Approve revision 1", "Publish"):
            with page.expect_navigation():
                page.get_by_role("button", name=name, exact=True).click()
        expect(page.get_by_role("status")).to_have_text("Published.")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_developers_fix_is_heard_of_evaluated_and_published(tmp_path, client):
    (company := tmp_path / "company.yaml").write_text(COMPANY)
    with serving(tmp_path / "data", "--empty") as server, receiving() as receiver:
        admin = Laptop(tmp_path / "admin", APISTASH_URL=server.url, APISTASH_KEY=server.key)
        keys = json.loads(admin.run("apistash", "apply", company, "--json"))["keys"]
        dev, lead = (signed_in(tmp_path / who, server.url, keys[who]) for who in ("dev", "lead"))
        added = lead.run("apistash", "webhooks", "add", "reviews", "--json", stdin=receiver.url)
        receiver.secret = json.loads(added)["signing_secret"]

        def rule_in_a_session():
            given = text_of(dev.session(client, project).turns[0])
            return [each for each in (WRONG, RULE, "Keep it short.") if each in given]

        dev.git("init", project := tmp_path / "shop")
        dev.run("apistash", "connect", client, cwd=project)
        assert rule_in_a_session() == [WRONG, "Keep it short."]
        id = fix_the_rule(dev, client, project)

        [message] = receiver.wait_for(1)
        heard = message["data"]
        assert (message["type"], heard["user"], heard["proposal"]) == ("rule.propose", DEV, id)
        dev.run("apistash", "proposals", "approve", id, code=1)

        with model(says=obedient) as stand_in:
            result = lead.evaluate(client, stand_in, id, "--cases", cases_file(tmp_path))
        assert (result["verdict"], result["attached"]) == ("better", True)
        given = [(WRONG in text_of(each), RULE in text_of(each)) for each in stand_in.turns]
        assert sorted(given) == [(False, True)] * 6 + [(True, False)] * 6

        read_and_publish(heard["url"], keys["lead"])
        assert rule_in_a_session() == [RULE, "Keep it short."]
        steps = [each["type"].removeprefix("rule.") for each in receiver.wait_for(4)]
        assert steps == ["propose", "evaluate", "approve", "publish"]
