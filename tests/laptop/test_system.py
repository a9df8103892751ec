"""`apistash connect --system`, writing below a folder of the test's."""

import json
import os
import tomllib

import pytest

from tests.support.laptop import write

ADDRESS = "https://stash.example.com/o/acme"
FILES = {
    "linux": """
        etc/apistash/every-project.json
        etc/claude-code/managed-settings.d/apistash.json
        etc/codex/requirements.toml
        etc/cursor/hooks.json
        etc/gemini-cli/system-defaults.json
        etc/github-copilot/policy.d/apistash.json
        etc/opencode/apistash.js
        etc/opencode/opencode.json""",
    "macos": """
        Library/Application Support/apistash/every-project.json
        Library/Application Support/ClaudeCode/managed-settings.d/apistash.json
        etc/codex/requirements.toml
        Library/Application Support/Cursor/hooks.json
        Library/Application Support/GeminiCli/system-defaults.json
        etc/github-copilot/policy.d/apistash.json
        Library/Application Support/opencode/apistash.js
        Library/Application Support/opencode/opencode.json""",
    "windows": """
        Program Files/apistash/every-project.json
        Program Files/ClaudeCode/managed-settings.d/apistash.json
        ProgramData/OpenAI/Codex/requirements.toml
        ProgramData/Cursor/hooks.json
        ProgramData/gemini-cli/system-defaults.json
        ProgramData/GitHub/Copilot/policy.d/apistash.json
        ProgramData/opencode/apistash.js
        ProgramData/opencode/opencode.json""",
}


@pytest.fixture
def system(cli, tmp_path):
    def run(*options, platform="linux", **more):
        flags = ("--system", ADDRESS, "--root", tmp_path, "--os", platform, *options)
        return cli("connect", *flags, APISTASH_URL="", APISTASH_KEY="", **more)

    return run


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("platform", FILES)
def test_it_needs_no_login_and_writes_what_everybody_can_read(system, tmp_path, platform):
    system("--dry-run", platform=platform)
    assert files(tmp_path) == {}
    mask = os.umask(0o077)
    try:
        system("--role", "engineer", platform=platform)
    finally:
        os.umask(mask)
    written, names = files(tmp_path), [line.strip() for line in FILES[platform].split("\n")[1:]]
    assert written.keys() == set(names)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o644, 0o755}
    assert json.loads(written[names[0]]) == {"address": ADDRESS, "role": "engineer"}
    installer = "install.ps1" if platform == "windows" else "install.sh"
    assert f"{ADDRESS}/{installer}".encode() in written[names[1]]
    system(platform=platform)
    assert files(tmp_path) == written
    system("--remove", platform=platform)
    assert files(tmp_path) == {}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_what_else_is_in_those_files_stays(system, tmp_path, end):
    theirs = '[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ncommand = "audit"\n'
    own = {
        "etc/codex/requirements.toml": f"# IT's.\nallow_managed_hooks_only = true\n\n{theirs}",
        "etc/cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "a"}]}\n}\n',
        "etc/gemini-cli/system-defaults.json": '{\n  // IT\'s.\n  "ui": {"theme": "a"}\n}\n',
        "etc/opencode/opencode.jsonc": '{\n  "plugin": ["audit"]\n}\n',
    }
    for name, text in own.items():
        write(tmp_path / name, text.replace("\n", end))
    before = files(tmp_path)
    system()
    required = tomllib.loads((tmp_path / "etc/codex/requirements.toml").read_text())
    assert required["allow_managed_hooks_only"] is True
    commands = [group["hooks"][0]["command"] for group in required["hooks"]["SessionStart"]]
    assert (commands[0], "apistash hook codex" in commands[1]) == ("audit", True)
    system("--remove")
    assert files(tmp_path) == before


def test_a_file_that_cannot_take_the_hook_is_named_and_none_is_written(system, tmp_path):
    write(tmp_path / "etc/codex/requirements.toml", "hooks = {SessionStart = []}\n")
    assert "requirements.toml: its hooks must be" in system(code=1).err
    assert len(files(tmp_path)) == 1
