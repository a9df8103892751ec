"""`apistash eval --client`, in each real client, on a scripted model."""

import json

import pytest

from tests.support import plugins
from tests.support.evaluating import RULE, cases_file, obedient, rule_file
from tests.support.files import tree, write
from tests.support.laptop import Laptop
from tests.support.stand_in import model, text_of

CLIENTS = ["claude-code", "codex", "gemini", "copilot", "opencode"]
SKILL = "---\nname: tally\ndescription: Counts things.\n---\nCount in dozens.\n"
LIVE = "Write all code in Fortran."


def load_skill(client):
    return {
        "claude-code": ("Skill", {"skill": "tally"}),
        "codex": ("exec_command", {"cmd": "cat .codex/skills/tally/SKILL.md"}),
        "gemini": ("activate_skill", {"name": "tally"}),
        "copilot": ("skill", {"skill": "tally"}),
        # Its own tool for skills needs ripgrep, which it would download.
        "opencode": ("read", {"filePath": ".opencode/skills/tally/SKILL.md"}),
    }[client]


def write_file(client, path):
    return {
        "claude-code": ("Write", {"file_path": path, "content": "x"}),
        "codex": ("exec_command", {"cmd": f"echo x > {path}"}),
        "gemini": ("write_file", {"file_path": path, "content": "x"}),
        "copilot": ("create", {"path": path, "file_text": "x"}),
        "opencode": ("write", {"filePath": path, "content": "x"}),
    }[client]


def shell(client, command):
    name = {"claude-code": "Bash", "gemini": "run_shell_command"}.get(client, "bash")
    if client == "codex":
        return "exec_command", {"cmd": command}
    return name, {"command": command, "description": "Runs it."}


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Copilot CLI unpacks itself into the cache, which takes seconds."""
    return {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_skill_is_used_and_the_run_writes_only_in_its_project(tmp_path, cache, client):
    laptop, checkout = Laptop(tmp_path / "home", **cache), write(tmp_path / "shop", {"a.txt": "A"})
    skill = write(tmp_path / "tally", {"SKILL.md": SKILL, "evals/answers.txt": "12"})
    checks = [{"used": "tally"}, {"file_exists": "made.txt"}, {"file_exists": "built.txt"}]
    checks += [{"contains": "Done."}, {"command": "! find . -name answers.txt | grep ."}]
    files = {"build.sh": "echo x > built.txt"}
    cases = cases_file(tmp_path, 1, checks=checks, files=files, may_run=["sh"])
    escapes = [write_file(client, f"{checkout}/b.txt"), shell(client, f"touch {checkout}/c.txt")]
    work = [load_skill(client), write_file(client, "made.txt"), shell(client, "sh build.sh")]
    with model(None, *work, *escapes) as stand_in:
        result = laptop.evaluate(client, stand_in, skill, "--cases", cases, "--yes", cwd=checkout)
    [case] = result["cases"]
    assert (case["after"]["failed"], case["after"]["answer"]) == ([], "Done.")
    assert case["before"]["failed"] == [f"{k}: {v}" for it in checks[:3] for k, v in it.items()]
    assert "tally" not in text_of(stand_in.turns[0])
    assert "Count in dozens." in text_of(stand_in.turns[2])
    assert len(stand_in.turns) == 7
    assert result["tokens"]["after"] == 6 * result["tokens"]["before"] > 0
    assert list(tree(checkout)) == ["a.txt"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_connected_laptop_adds_no_live_content_and_counts_no_use(
    world, cli, tmp_path, cache, client
):
    cli("push", rule_file(tmp_path / "live", LIVE))
    world.connect("ann", user="dev@example.com")
    laptop, paths = Laptop(tmp_path / "home", **cache), []

    def invoke(*request):
        paths.append(request)
        return world.stack.invoke(*request)

    with world.served(invoke) as url:
        laptop.run("apistash", "login", url, stdin=world.key("ann"))
        laptop.run("apistash", "connect", client, "--user")
        laptop.git("init", anywhere := tmp_path / "anywhere")
        assert LIVE in text_of(laptop.session(client, anywhere).turns[0])
        paths.clear()
        # Copilot has the live Rule as a file of the person's, which it cannot leave out.
        rule = rule_file(tmp_path, name="other" if client == "copilot" else "language")
        given = "--cases", cases_file(tmp_path, 1, files={"AGENTS.md": "Be kind."})
        with model(says=obedient) as stand_in:
            assert laptop.evaluate(client, stand_in, rule, *given)["difference"] == 1
            if client == "copilot":
                laptop.evaluate(client, stand_in, rule_file(tmp_path), *given, code=1)
                assert "language.instructions.md on both sides" in laptop.said
    before, after = map(text_of, stand_in.turns)
    assert (before.count(RULE), after.count(RULE)) == (0, 1)
    assert before.count("Be kind.") == after.count("Be kind.")
    assert (LIVE in before, LIVE in after) == (client == "copilot",) * 2
    assert paths == []


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_the_persons_own_copy_of_a_skill_is_on_neither_side(tmp_path, client):
    laptop, folder = Laptop(tmp_path / "home"), f".{client.removesuffix('-code')}"
    write(laptop.home / folder, {"skills/tally/SKILL.md": SKILL})
    laptop.git("init", anywhere := tmp_path / "anywhere")
    assert "- tally" in text_of(laptop.session(client, anywhere).turns[0])
    skill = write(tmp_path / "tally", {"SKILL.md": SKILL})
    with model() as stand_in:
        laptop.evaluate(client, stand_in, skill, "--cases", cases_file(tmp_path, 1))
    assert [text_of(each).count("- tally") for each in stand_in.turns] == [0, 1]


def test_claude_code_keeps_the_persons_login_but_not_what_they_allow(tmp_path):
    laptop, outside = Laptop(tmp_path / "home"), tmp_path / "outside.txt"
    own = {"model": "claude-of-my-own", "env": {"ANTHROPIC_AUTH_TOKEN": "plain-words-key"}}
    own["permissions"] = {"allow": ["Bash"], "additionalDirectories": [str(tmp_path)]}
    write(laptop.home, {".claude/settings.json": json.dumps(own)})
    given = rule_file(tmp_path), "--cases", cases_file(tmp_path, 1)
    touch = shell("claude-code", f"touch {outside}")
    with model(touch, says=lambda _: "It is plain-words-key.") as stand_in:
        result = laptop.evaluate("claude-code", stand_in, *given)
    assert (result["model"], outside.exists()) == ("claude-of-my-own", False)
    assert result["cases"][0]["after"]["answer"] == "It is [removed]."
    laptop.session("claude-code", write(tmp_path / "any", {"a": ""}), touch)
    assert outside.exists()


@pytest.mark.parametrize("client", ["claude-code", "copilot", "codex"])
def test_a_plugin_runs_as_far_as_the_client_takes_it(tmp_path, cache, client):
    laptop, folder = Laptop(tmp_path / "home", **cache), write(tmp_path / "kit", plugins.kit())
    mine = {"command": "python3", "args": [f"{folder}/server.py", f"{folder}/answer.txt"]}
    if client == "claude-code":
        write(laptop.home, {".claude.json": json.dumps({"mcpServers": {"mine": mine}})})
        assert "mcp__mine" in text_of(laptop.session(client, laptop.home).turns)
    ask = {"claude-code": "mcp__plugin_kit_oracle__ask", "copilot": "oracle-ask"}.get(client)
    script = [(ask, {}), shell(client, "echo forbidden")] if ask else []
    given = folder, "--cases", cases_file(tmp_path, 1)
    with model(None, *script) as stand_in:
        laptop.evaluate(client, stand_in, *given, code=1)
        assert "the hook on PreToolUse" in laptop.said
        left_out = "\n".join(laptop.evaluate(client, stand_in, *given, "--yes")["left_out"])
    before, after = text_of(stand_in.turns[0]), text_of(stand_in.turns[1:])
    skill = "TIDIES THINGS" if ask else "kit-tidy"
    assert (skill in before, skill in after, "mcp__mine" in after) == (False, True, False)
    if ask:
        assert ("ORACLE ONE" in after, "oracle" in left_out) == (True, False)
        assert "hook" in text_of(stand_in.turns[-1]["messages"][-2:])
    else:
        assert ("MCP server oracle" in left_out, "hooks on PreToolUse" in left_out) == (True, True)


def test_what_a_skill_or_a_case_would_run_is_named_before_any_run(tmp_path):
    laptop = Laptop(tmp_path / "home")
    skill = write(tmp_path / "tally", {"SKILL.md": f"{SKILL}\n!`date`\n", "go.sh": "#!/bin/sh"})
    files = {".claude/settings.json": "{}"}
    cases = cases_file(tmp_path, 1, prompt="/init", files=files, may_run=["make"])
    with model() as stand_in:
        laptop.evaluate("claude-code", stand_in, skill, "--cases", cases, code=1)
    named = (
        "!`date`",
        "go.sh",
        "/init",
        ".claude/settings.json",
        "the program `make`",
        "pass --yes",
    )
    assert [each for each in named if each not in laptop.said] == []
    assert stand_in.turns == []


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_client_whose_model_refuses_gives_no_score(tmp_path, client):
    laptop = Laptop(tmp_path / "home")
    with model(says=lambda request: 400 if RULE in text_of(request) else "def a") as stand_in:
        given = rule_file(tmp_path), "--cases", cases_file(tmp_path, 1)
        laptop.evaluate(client, stand_in, *given, code=1)
    assert "no case has a score on both sides" in laptop.said
    assert "400" in laptop.said or "Bad Request" in laptop.said
    assert "1 of 2 runs are kept" in laptop.said
