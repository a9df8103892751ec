"""Content that follows the project, the Library and the budget, in the real Claude Code."""

from tests.external.test_rollout import sign_in
from tests.support.browser import chromium
from tests.support.files import write
from tests.support.laptop import Laptop
from tests.support.library import lend_skill
from tests.support.stand_in import text_of

ROLE, RULE = "You keep the ledger balanced.", "Build with the gradle wrapper."
OWN_ROLE, STEPS = "You build pages.", "Verify the signature first."
LEADS_FILES = {
    ".claude/rules/gradle.md": RULE,
    ".claude/agents/backend.md": f"---\nname: backend\ndescription: Ledger work.\n---\n{ROLE}",
}


def last_result(session):
    return text_of(session.turns[-1]["messages"][-1])


def test_a_repository_brings_its_role_and_rules_and_a_skill_is_one_press_away(world, tmp_path):
    world.admin("teams/put", name="payments")
    world.admin("members/put", user="lead@example.com", teams=["payments"], maintains=["payments"])
    world.connect("lead", user="lead@example.com", follow_teams=True, member_rights=True)
    world.put("frontend", "team:engineering", identity=OWN_ROLE)
    usual = {"agent": {"space": "team:engineering", "name": "frontend"}, "default": True}
    world.admin("sign_in/put", sign_in={"assignments": [usual]})
    lend_skill(world, "stripe", "Handles Stripe's webhooks.", STEPS, {"sign.sh": b"echo signed"})

    with world.served() as url:
        lead = Laptop(tmp_path / "lead", APISTASH_URL=url, APISTASH_KEY=world.key("lead"))
        lead.git("init", origin := tmp_path / "payments")
        lead.git("add", "-A", cwd=write(origin, LEADS_FILES))
        lead.git("commit", "-m", "Start", cwd=origin)
        offer = ("--space", "team:payments", "--optional", "--library")
        lead.run("apistash", "push", ".claude", *offer, cwd=origin)
        lead.git("rm", "-r", ".claude/rules", ".claude/agents", cwd=origin)
        lead.run("apistash", "connect", "--role", "payments/backend", cwd=origin)
        lead.run("apistash", "add", "payments/gradle", cwd=origin)
        lead.git("add", "-A", cwd=origin)
        lead.git("commit", "-m", "Connect", cwd=origin)
        assert lead.git("ls-files", cwd=origin).split() == [".apistash.json"]

        laptop = Laptop(tmp_path / "dev")
        sign_in(world, laptop, "apistash", url)
        laptop.git("init", own := tmp_path / "shop")
        laptop.run("apistash", "connect", cwd=own)
        laptop.git("clone", origin, clone := tmp_path / "clone")
        for project, expected in ((clone, [1, 1, 0]), (own, [0, 0, 1])):
            request = text_of(laptop.session("claude-code", project).turns[0])
            assert [request.count(each) for each in (ROLE, RULE, OWN_ROLE)] == expected
            assert "Stripe" not in request

        with chromium() as browser:
            page = browser.new_page()
            page.goto(url + world.admin("members/invite", user="dev@example.com")["path"])
            with page.expect_navigation():
                page.get_by_role("button").first.click()
            page.goto(f"{url}/o/example/dashboard")
            page.get_by_label("Search the library").fill("webhook signatures")
            page.keyboard.press("Enter")
            page.wait_for_url("**/library?search=*")
            page.get_by_role("button", name="Add: marketing/stripe").click()
            assert "from your next session" in page.get_by_role("status").inner_text()
        session = laptop.session("claude-code", own, ("Skill", {"skill": "stripe"}))
        assert "Handles Stripe's webhooks." in text_of(session.turns[0])
        assert STEPS in last_result(session)
        assert (own / ".claude/skills/stripe/sign.sh").read_text() == "echo signed"


def test_a_model_reaches_a_skill_that_the_budget_left_out_online_and_offline(world, tmp_path):
    usual = {"space": "organization", "optional": False, "library": False}
    lend_skill(world, "audit", "Checks the books. " * 20, **usual)
    lend_skill(world, "stripe", "Handles Stripe's webhooks. " * 20, STEPS, **usual)
    world.admin("accounts/put", list_budget=700)
    key = world.key(world.connect("reader"))

    with world.served() as url:
        laptop = Laptop(tmp_path / "home", APISTASH_URL=url, APISTASH_KEY=key)
        laptop.git("init", project := tmp_path / "shop")
        laptop.run("apistash", "connect", cwd=project)
        search = ("mcp__apistash__search", {"query": "webhook"})
        fetch = ("mcp__apistash__fetch", {"id": "skills:stripe"})
        session = laptop.session("claude-code", project, search, fetch)
    first = text_of(session.turns[0])
    assert ("Checks the books." in first, "Stripe" in first) == (True, False)
    assert "call the apistash `search` tool" in first
    assert '"skills:stripe"' in text_of(session.turns[1]["messages"][-1])
    assert STEPS in last_result(session)

    index, file = (
        project / ".claude/apistash" / each for each in ("unlisted.md", "skills/stripe/SKILL.md")
    )
    grep = ("Bash", {"command": f"grep -i webhook {index}"})
    session = laptop.session("claude-code", project, grep, ("Read", {"file_path": str(file)}))
    assert "cannot be reached" in (first := text_of(session.turns[0]))
    assert f"grep {index}," in first
    assert str(file) in text_of(session.turns[1]["messages"][-1])
    assert STEPS in last_result(session)
    assert str(file) in laptop.run("apistash", "search", "signature", cwd=project)
