"""What the hook delivers is counted, and a sync alone is not."""

import pytest

from tests.delivery.conftest import desk as desk
from tests.support.skills import put_skill

ROLE = "team:engineering/code-reviewer"


@pytest.mark.thorough
def test_sessions_subagents_and_skills_count_and_a_sync_does_not(world, desk, feed):
    world.put("safe", type="rules", instructions="Never log a card.")
    world.put("web", type="rules", instructions="For the web.", agents=["web/*"])
    world.put("auditor", description="Audits.")
    put_skill(world, "pdf")
    desk.run("connect", "claude-code")
    desk.run("sync")
    assert feed.loads() == {}
    desk.start()
    assert len(feed.waiting) == 2  # the read of the figures, and the hook's one request
    world.put("code-reviewer", "team:engineering", identity="Changed.")
    desk.start()
    assert feed.loads() == {ROLE: 2, "organization/safe": 2}
    desk.delegate("auditor")
    desk.delegate("general-purpose")
    for event in (
        {"tool_name": "Skill", "tool_input": {"skill": "pdf", "args": "the-task"}},
        {"command_name": "pdf", "prompt": "/pdf the-task"},
        {"tool_name": "Skill", "tool_input": {"skill": "a-local-one"}},
        {"tool_name": "Other", "tool_input": {"skill": "pdf"}},
    ):
        assert desk.hook_output("claude-code", "--used", event=event) == {}
    assert "the-task" not in str(feed.waiting)
    others = {"organization/safe": 4, "organization/auditor": 1, "organization/pdf": 2}
    assert feed.loads() == {ROLE: 2} | others
    figures = world.admin(
        "usage/get", type="agents", space="team:engineering", name="code-reviewer"
    )
    assert figures["clients"] == {"claude-code": 2}
    assert [(v["version"], v["loads"]) for v in figures["versions"]] == [(2, 1), (1, 1)]


@pytest.mark.thorough
def test_a_projects_role_counts_once_beside_the_persons_own_hook(world, desk, feed):
    world.put("auditor", description="Audits.")
    desk.run("connect", "codex", "--role", "auditor")
    desk.run("sync", "--accept-role")
    for number in range(2):
        event = {"session_id": str(number)}
        assert "You are auditor." in desk.start("codex", entry="laptop", **event).model
        desk.start("codex", **event)
    assert feed.loads() == {"organization/auditor": 2}


def test_a_report_counts_only_what_the_key_is_served_and_tells_it_nothing(world, feed):
    world.put("hidden", exposed=False)
    answers = [
        world.post(
            "/v1/sync/used",
            "assigned",
            {"client": "codex", "items": [{"type": "agents", "name": name, "version": 99}] * 2},
        ).json()
        for name in ("hidden", "missing", "code-reviewer")
    ]
    assert answers == [{"answered": 2}] * 3
    assert feed.loads() == {"organization/code-reviewer": 1}
    versions = world.admin("usage/get", type="agents", name="code-reviewer")["versions"]
    assert [each["version"] for each in versions] == [1]
