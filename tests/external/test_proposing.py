"""A developer with no rights has their agent propose a fix, and the team then gets it."""

import pytest

from tests.external.test_rollout import sign_in
from tests.support.laptop import Laptop
from tests.support.proposing import company, proposed
from tests.support.stand_in import text_of

PROPOSE = 'apistash propose engineering/style -m "Tabs break our linter."'
# Codex has no file for a Rule that is always on, so its agent is given a draft to edit.
BY_DRAFT = f"""draft=$({PROPOSE} 2>&1 | sed -n 's/.*--file \\([^ ]*\\).*/\\1/p')
sed -i s/tabs/spaces/ "$draft" && {PROPOSE} --file "$draft"
"""
SESSIONS = {
    "claude-code": (
        ("Bash", {"command": PROPOSE}),
        ["--allowedTools", "Bash(apistash propose:*)"],
    ),
    "codex": (
        ("exec_command", {"cmd": BY_DRAFT, "login": False, "yield_time_ms": 30_000}),
        ["--sandbox", "danger-full-access"],
    ),
}


@pytest.mark.parametrize("client", SESSIONS)
def test_an_agent_proposes_the_fix_and_the_next_session_has_it(client, tmp_path):
    world, laptop, project = company(), Laptop(tmp_path / "home"), tmp_path / "shop"
    laptop.git("init", project)
    with world.served() as url:
        sign_in(world, laptop, "apistash", url)
        laptop.run("apistash", "connect", client, cwd=project)
        for file in project.glob(".claude/rules/style.md"):
            file.write_text(file.read_text().replace("tabs", "spaces"))
        call, options = SESSIONS[client]
        first, *_, last = map(text_of, laptop.session(client, project, call, options=options).turns)
        assert "`apistash propose NAME" in first
        assert "Proposed a change to the Rule team:engineering/style" in last, last[-2500:]
        assert proposed(world)["instructions"].startswith("Use spaces.\n\nName things well.")

        lead = ("env", f"APISTASH_URL={url}", f"APISTASH_KEY={world.key('lead')}", "apistash")
        id = laptop.run(*lead, "proposals", "list").split()[0]
        for verb in ("approve", "publish"):
            laptop.run(*lead, "proposals", verb, id)
        assert "Use spaces." in text_of(laptop.session(client, project).turns[0])
