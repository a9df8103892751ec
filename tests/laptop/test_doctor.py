"""`apistash doctor`. Managed settings are in external/test_comparison.py."""

from pathlib import Path

import pytest

from tests.support.laptop import merge, write

pytestmark = pytest.mark.thorough


@pytest.fixture
def doctor(cli, desk, log_in):
    log_in("assigned")

    def run(code, below="", **more):
        (folder := desk.project / below).mkdir(exist_ok=True)
        return cli("doctor", "--json", "--dir", folder, code=code, **more).json["clients"][0]

    return run


def test_it_says_what_a_client_gets_what_that_costs_and_when_its_hook_ran(world, desk, doctor):
    assert "No client is connected" in desk.run("doctor", code=1).err
    desk.run("connect", "claude-code")
    before = doctor(0)
    assert (before["role"], before["status"]) == ("engineering/code-reviewer", "current")
    world.put("long", type="rules", instructions="word " * 1000)
    assert 1000 <= doctor(0)["tokens"]["context"] - before["tokens"]["context"] < 1020
    assert "has not run yet" in desk.run("doctor").out
    desk.start()
    said = desk.run("doctor").out
    assert ("last ran" in said, "Nothing is wrong" in said) == (True, True)


def test_it_names_each_thing_that_keeps_the_role_away(world, desk, doctor):
    desk.run("connect", "claude-code")
    merge(desk.project / ".claude/settings.json", {"disableAllHooks": True})
    merge(desk.project / ".mcp.json", {"mcpServers": {"apistash": {"url": "http://127.0.0.1/mcp"}}})
    write(desk.project / "CLAUDE.md", "Ours.")
    world.admin("connections/revoke", name="assigned")
    causes = ["refused the key", "all hooks off", "start-up instruction", "another server"]
    for cause, problem in zip(causes, doctor(1)["problems"], strict=True):
        assert cause in problem
    assert "Nothing is wrong" not in desk.run("doctor", code=1).out
    assert "refused the key" in desk.run("sync", code=1).err


@pytest.mark.parametrize("client", ["claude-code", "gemini"])
def test_a_projects_own_hook_is_not_enough_in_a_subfolder(world, desk, doctor, client):
    desk.run("connect", client)
    more = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "APISTASH_KEY": world.key("assigned")}
    doctor(0, "src", **more)
    merge(Path.home() / f".{client.removesuffix('-code')}/settings.json", {"hooks": {}})
    doctor(0, **more)
    [problem] = doctor(1, "src", **more)["problems"]
    assert problem.startswith("In a subfolder")
    assert problem.endswith(f'Run `apistash connect --dir "{desk.project}"`.')


def test_a_client_that_was_installed_after_the_login_has_no_hook(desk, doctor, install):
    desk.run("connect")
    install("cursor")
    assert "lacks the apistash hook" in doctor(1)["problems"][0]
    desk.run("connect")
    doctor(0)


def test_a_client_that_nobody_set_up_is_named_and_is_neither_blamed_nor_synced(
    desk, log_in, install
):
    log_in("assigned")
    install("cursor")
    desk.run("connect", "claude-code")
    said = " ".join(desk.run("doctor").out.split())
    assert "not set up here: Cursor. `apistash connect` sets up" in said
    desk.run("sync")
    assert not (desk.project / ".cursor").exists()
    assert "lacks the apistash hook" in desk.run("doctor", "--client", "cursor", code=1).out

    desk.run("connect")
    report = desk.run("doctor", "--json").json
    assert [each["client"] for each in report["clients"]] == ["claude-code", "cursor"]
    assert report["notes"] == []


def test_a_client_that_is_not_installed_is_not_examined(cli, desk, log_in, install):
    def examined(*options):
        return [each["client"] for each in desk.run(*options, "--json").json["clients"]]

    install("claude-code")
    log_in("assigned")
    cli("connect", "--user")
    assert examined("doctor") == examined("sync") == ["claude-code"]
    write(desk.project / ".apistash.json", {"clients": {"codex": {"hooks": True}}})
    assert examined("doctor") == ["claude-code"]


def test_it_knows_an_mcp_entry_that_cannot_authenticate(world, desk, doctor):
    desk.run("connect", "cursor")
    [problem] = doctor(1)["problems"]
    assert "cannot authenticate" in problem
    doctor(0, APISTASH_KEY=world.key("assigned"))


def test_it_knows_a_folder_that_gemini_does_not_trust(desk, doctor, install):
    install("gemini")
    desk.run("connect")
    assert "trust the folder" in doctor(1)["problems"][0]
    trusted = Path.home() / ".gemini/trustedFolders.json"
    write(trusted, {str(desk.project / "src"): "TRUST_PARENT"})
    doctor(0)
    merge(trusted, {str(desk.project / "vendor"): "DO_NOT_TRUST"})
    doctor(1, "vendor")


def test_it_says_that_codex_has_yet_to_trust_the_hooks_and_what_awaits_approval(
    world, desk, doctor
):
    world.tool(world.author("own"), "create_prompt", name="me/now", template="!`date`")
    desk.run("connect", "codex")
    report = doctor(1)
    assert ["/hooks" in problem for problem in report["problems"]] == [True, False]
    assert any("apistash prompts approve me/now" in note for note in report["notes"])
