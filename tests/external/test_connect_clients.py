"""What the real clients make of the settings that `login` and `connect` write."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.laptop import Laptop, write
from tests.support.peers import NODE_MODULES, QUIET
from tests.support.places import COMMITTED
from tests.support.stand_in import text_of

ROLE, MIGRATIONS = "correctness first", "old code is still serving"
_PREFIXES = {
    "claude-code": "mcp__apistash__",
    "codex": "mcp__apistash.",
    "gemini": "mcp_apistash_",
    "copilot": "apistash-",
    "opencode": "apistash_",
}


@pytest.fixture
def laptop(world, tmp_path, shared_cache):
    """Logged in with a key that has a role, and with a repository, `project`."""
    laptop = Laptop(tmp_path / "home", **shared_cache)
    laptop.project = tmp_path / "project"
    write(laptop.project / "src/app.py", "")
    laptop.git("init", laptop.project)
    with world.served() as laptop.url:
        laptop.run("apistash", "login", laptop.url, stdin=world.key("assigned"))
        yield laptop


def commit(laptop):
    laptop.git("add", "-A", cwd=laptop.project)
    laptop.git("commit", "-m", "Connect", cwd=laptop.project)


@pytest.mark.parametrize("client", COMMITTED)
def test_a_login_alone_gives_the_mcp_tools_in_a_subfolder(laptop, client):
    laptop.run("apistash", "connect", cwd=laptop.project)
    prefix = _PREFIXES[client].replace(".", "_laptop.")
    wanted = {"agent": "engineering/code-reviewer", "component_keys": ["migrations"]}
    script = (f"{prefix}agent_context", wanted)
    session = laptop.session(client, laptop.project / "src", script, root=laptop.project)
    before, after = map(text_of, session.turns)
    assert (before.count(ROLE), MIGRATIONS in before, MIGRATIONS in after) == (1, False, True)


@pytest.mark.parametrize("client", COMMITTED)
def test_a_clone_with_only_a_key_gets_its_role_over_mcp(
    world, laptop, tmp_path, shared_cache, client
):
    laptop.run("apistash", "connect", client, cwd=laptop.project)
    commit(laptop)
    path = f"{NODE_MODULES / '.bin'}:{Path(shutil.which('git')).parent}:/bin"
    cloud = Laptop(
        tmp_path / "cloud", PATH=path, APISTASH_KEY=world.key("assigned"), **shared_cache
    )
    cloud.git("clone", laptop.project)
    script = (f"{_PREFIXES[client]}bootstrap", {"primary_agent": True})
    before, after = map(text_of, cloud.session(client, cloud.home / "project", script).turns)
    assert "call the apistash `bootstrap` tool" in before
    assert (ROLE in before, ROLE in after) == (False, True)


@pytest.mark.parametrize("client", COMMITTED)
def test_with_three_hooks_and_two_mcp_entries_nothing_arrives_twice(
    world, laptop, tmp_path, client
):
    laptop.run("apistash", "connect", client, cwd=laptop.project)
    laptop.run(
        "apistash", "connect", "--system", f"{laptop.url}/o/example", "--root", tmp_path / "it"
    )
    laptop.manage(tmp_path / "it")
    if client in ("gemini", "copilot"):  # they cannot ask the command for the login
        laptop.environment["APISTASH_KEY"] = world.key("assigned")
    request = text_of(laptop.session(client, laptop.project).turns[0])
    assert (request.count(ROLE), request.count("Get this task's role")) == (1, 1)


def test_claude_code_offers_to_sign_in_when_it_has_no_key_and_no_login(laptop, tmp_path):
    laptop.run("apistash", "connect", "claude-code", cwd=laptop.project)
    other = Laptop(tmp_path / "other", **QUIET)
    trusted = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["apistash"]}
    write(other.home / ".claude.json", {"projects": {str(laptop.project): trusted}})
    assert "Needs authentication" in other.run("claude", "mcp", "list", cwd=laptop.project)


def test_doctor_trusts_codexs_hook_exactly_when_codex_does(laptop):
    def problems():
        doctor = ("apistash", "doctor", "--client", "codex", "--json")
        return json.loads(laptop.run(*doctor, cwd=laptop.project, code=None))["clients"][0][
            "problems"
        ]

    laptop.run("apistash", "connect", cwd=laptop.project)
    assert "/hooks" in problems()[0]
    laptop.session("codex", laptop.project)
    assert problems() == []
    file = laptop.home / ".codex/hooks.json"
    write(file, file.read_text().replace("--from laptop", "--from laptop "))
    assert "/hooks" in problems()[0]


def test_gemini_reads_a_synced_file_in_a_project_with_no_file_of_its_own(laptop):
    laptop.run("apistash", "connect", cwd=laptop.project)
    [file] = (laptop.project / ".gemini").rglob("migrations.md")
    session = laptop.session("gemini", laptop.project, ("read_file", {"file_path": str(file)}))
    assert MIGRATIONS in text_of(session.turns[1]), session.said
