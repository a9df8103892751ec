"""The real clients report a role, and a Skill that is used, through their hooks."""

import pytest

from tests.external.test_clients import laptop as laptop
from tests.support.feed import feeding
from tests.support.skills import put_skill

ROLE, SKILL = "team:engineering/code-reviewer", "organization/tally"
USE = {
    "claude-code": ("Skill", {"skill": "tally"}),
    "gemini": ("activate_skill", {"name": "tally"}),
    "copilot": ("skill", {"skill": "tally"}),
}


@pytest.mark.parametrize("client", USE)
def test_a_session_counts_its_role_and_the_skill_that_it_uses(world, laptop, client):
    put_skill(world, "tally")
    with feeding(world) as feed:
        laptop.run("apistash", "connect", client, cwd=laptop.project)
        options = ["--yolo"] * (client == "gemini")  # or it asks before it loads a Skill
        session = laptop.session(client, laptop.project, USE[client], options=options)
        assert feed.loads() == {ROLE: 1, SKILL: 1}, session.said
        assert world.admin("usage/overview")["clients"] == {client: 2}
        if client == "claude-code":
            laptop.session(client, laptop.project, prompt="/tally")
            assert feed.loads() == {ROLE: 2, SKILL: 2}
