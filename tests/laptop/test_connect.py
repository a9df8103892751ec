"""`apistash connect CLIENT`, and the files that it writes into a project."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from apistash.clients.configs import CLIENTS
from apistash_cli.clients import registry
from apistash_cli.text import jsonc

JSON = """\
// Ours.
{
\t"TABLE": {
\t\t/* Keep. */ "other": {"url": "http://a//b", "key": "PRIVATE"} // last
\t},
\t"inputs": [{"id": "theirs"},],
}
"""
TOML = '# Ours.\nmodel = "a"  # last\n\n[mcp_servers.other]\nkey = "PRIVATE"\n'
TOML += "\n# Keep.\n[tools]\na = 1\n"


@pytest.fixture
def connect(world, cli, tmp_path):
    def connect(client, *options, **more):
        more = {"APISTASH_KEY": world.key("assigned")} | more
        return cli("connect", client, "--dir", tmp_path, *options, **more)

    return connect


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.mark.parametrize(
    "existing", ["none", pytest.param("plain", marks=pytest.mark.thorough), "windows"]
)
@pytest.mark.parametrize("client", CLIENTS)
def test_it_merges_proves_repeats_and_undoes(world, connect, tmp_path, client, existing):
    config = CLIENTS[client]
    own = {
        config.file: TOML if client == "codex" else JSON.replace("TABLE", config.table),
        config.instruction_file: "# Ours\n\nKeep.\n",
    }
    for name, text in own.items() if existing != "none" else ():
        write(
            tmp_path / name,
            "\ufeff" + text.replace("\n", "\r\n") if existing == "windows" else text,
        )
    before = files(tmp_path)
    assert "PRIVATE" not in connect(client, "--dry-run").out
    assert files(tmp_path) == before

    assert "Each task starts with the role engineering/code-reviewer" in connect(client).out
    after, text = files(tmp_path), (tmp_path / config.file).read_text("utf-8-sig")
    servers = (tomllib.loads(text) if client == "codex" else jsonc.parse(text).data)[config.table]
    assert servers["apistash"]["url"].endswith("/o/example/mcp")
    assert re.search('"Apistash-Key": "[^"]*APISTASH_KEY', json.dumps(servers["apistash"]))
    assert "bootstrap" in (tmp_path / config.instruction_file).read_text()
    assert not any(b"aps_" in content for content in after.values())
    for path, content in before.items():
        assert all(word in after[path] for word in re.findall(rb"\w+", content))
        assert (b"\n" in after[path].replace(b"\r\n", b"")) == (existing == "plain")

    connect(client)
    assert files(tmp_path) == after
    connect(client, "--remove")
    assert files(tmp_path) == before


def test_the_server_and_the_command_know_the_same_clients():
    assert CLIENTS.keys() == registry.PACKAGES.keys()


def test_a_new_claude_md_does_not_hide_agents_md(connect, tmp_path):
    write(tmp_path / "AGENTS.md", "Ours.\n")
    for action in ("create", "unchanged"):
        assert connect("claude-code").out.startswith(action)
        assert "\n@AGENTS.md\n" in (tmp_path / "CLAUDE.md").read_text()


def test_an_entry_keeps_its_own_settings_and_loses_a_pasted_key(connect, tmp_path):
    old = '{"mcpServers": {"apistash": {"timeout": 5, "headers": {"Authorization": "aps_old"}}}}'
    write(tmp_path / ".mcp.json", old)
    assert "aps_old" not in connect("claude-code", "--dry-run").out
    connect("claude-code", "--key-variable", "ROLE_KEY")
    entry = jsonc.parse((tmp_path / ".mcp.json").read_text()).data["mcpServers"]["apistash"]
    assert (entry["timeout"], entry["headers"]) == (5, {"Apistash-Key": "${ROLE_KEY:-}"})


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude-code", ".mcp.json", '{\n"a": 1 "b": 2}'),
        ("claude-code", ".mcp.json", '{"mcpServers": []}'),
        ("claude-code", "CLAUDE.md", "<!-- apistash:start -->\nOurs."),
        ("codex", ".codex/config.toml", "[a"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_none_is_touched(
    connect, tmp_path, client, name, text
):
    write(tmp_path / name, text)
    assert name in connect(client, code=1).err
    assert files(tmp_path) == {tmp_path / name: text.encode()}


def test_a_bad_key_changes_nothing(connect, tmp_path):
    connect("gemini", code=1, APISTASH_KEY="aps_wrong")
    assert files(tmp_path) == {}


def test_an_operator_gets_one_connection_with_the_role_that_was_named(world, connect):
    def run():
        return connect(
            "gemini",
            "--agent",
            "marketing/launch-reviewer",
            "--json",
            APISTASH_KEY=world.operator_key,
        ).json

    first, items = run(), world.items()
    assert (
        world.bootstrap(first["key"])["agent"]["name"]
        == first["agent"]
        == "marketing/launch-reviewer"
    )
    assert (run()["key"], world.items()) == (first["key"], items)


def test_an_inline_toml_table_gains_and_loses_the_server(connect, tmp_path):
    write(file := tmp_path / ".codex/config.toml", 'mcp_servers = {other = {url = "a"}}\n')
    for options, names in (((), {"other", "apistash"}), (("--remove",), {"other"})):
        connect("codex", *options)
        assert tomllib.loads(file.read_text())["mcp_servers"].keys() == names


@pytest.mark.thorough
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("text", ["{}", '{\r\n"hooks": {},\n"mcpServers": {}\r\n}'])
def test_removal_gives_back_the_exact_bytes(connect, tmp_path, client, text):
    config = CLIENTS[client]
    write(tmp_path / config.file, "a = 1\r\nb = 2\nc = 3" if client == "codex" else text)
    write(tmp_path / config.instruction_file, "One\r\nTwo\nThree")
    before = files(tmp_path)
    connect(client)
    connect(client, "--key-variable", "OTHER")
    assert (tmp_path / config.instruction_file).read_bytes().endswith(b"One\r\nTwo\nThree")
    connect(client, "--remove")
    assert files(tmp_path) == before


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_linked_file_is_left_readable(connect, tmp_path, same_machine):
    write(target := tmp_path / "dotfiles.json", "{}\n")
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/settings.json").symlink_to(target)
    connect("gemini", "--no-hooks")
    assert "apistash" in target.read_text()
    connect("gemini", "--remove", **{} if same_machine else {"XDG_CONFIG_HOME": str(tmp_path)})
    assert target.read_text() == "{}\n"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("client", "read", "setting"),
    [
        ("codex", "AGENTS.md", {}),
        ("codex", "AGENTS.override.md", {"AGENTS.md": "Not read."}),
        (
            "codex",
            "TEAM.md",
            {".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]'},
        ),
        (
            "gemini",
            "AGENTS.md",
            {".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}'},
        ),
        ("claude-code", ".claude/CLAUDE.md", {}),
    ],
)
def test_the_block_goes_first_in_the_file_that_is_read(connect, tmp_path, client, read, setting):
    for name, text in (setting | {read: "Ours.\n" * 6000}).items():
        write(tmp_path / name, text)
    before = set(tmp_path.rglob("*.md"))
    connect(client, "--no-hooks")
    assert set(tmp_path.rglob("*.md")) == before
    blocks = [path for path in before if path.read_text().startswith("<!-- apistash:start -->")]
    assert blocks == [tmp_path / read]


def test_a_shared_instruction_file_keeps_its_block_for_the_other_client(connect, tmp_path):
    write(file := tmp_path / "AGENTS.md", "Ours.\n")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    for client in ("claude-code", "codex"):
        connect(client, "--no-hooks")
    connect("codex", "--remove")
    assert file.read_text().count("apistash:start") == 1
    connect("claude-code", "--remove")
    assert file.read_text() == "Ours.\n"


@pytest.mark.thorough
def test_other_hooks_stay_and_no_hooks_takes_ours_out(connect, tmp_path):
    theirs = {"hooks": [{"type": "command", "command": "date"}]}
    settings = {"hooks": {"SessionStart": [theirs]}, "permissions": {"allow": ["Read"]}}
    write(file := tmp_path / ".claude/settings.json", json.dumps(settings))
    connect("claude-code")
    assert json.loads(file.read_text())["hooks"]["SessionStart"][0] == theirs
    assert (tmp_path / ".claude/agents").exists()
    connect("claude-code", "--no-hooks", "--role", "code-reviewer")
    now = json.loads(file.read_text())
    assert now["hooks"] == settings["hooks"]
    assert now["permissions"]["allow"][:2] == ["Read", "mcp__apistash__bootstrap"]
    assert not (tmp_path / ".claude/agents").exists()
    assert '`agent: "code-reviewer"`' in (tmp_path / "CLAUDE.md").read_text()


@pytest.mark.thorough
def test_a_key_with_no_member_is_said_to_outlive_its_holder(world, connect):
    def run(*more):
        options = ("--agent", "marketing/launch-reviewer", "--no-hooks", "--json", *more)
        return connect("codex", *options, APISTASH_KEY=world.operator_key)

    assert "belongs to no member" in run().err
    named = run("--member", "writer@example.com")
    assert "belongs to no member" not in named.err
    assert (
        world.admin("connections/get", name=named.json["connection"])["user"]
        == "writer@example.com"
    )


@pytest.mark.thorough
@pytest.mark.parametrize("options", [(), ("--no-hooks",)])
@pytest.mark.parametrize("client", CLIENTS)
def test_user_sets_up_the_home_and_not_the_project(connect, tmp_path, own_home, client, options):
    def in_clients():
        return files(Path.home()) | files(own_home / "XDG_CONFIG_HOME/opencode")

    connect(client, "--user", *options)
    text = b"".join(in_clients().values())
    assert [b"apistash hook" in text, b"in any language" in text] == [not options] * 2
    assert (b"/o/example/mcp" in text) == bool(options)
    connect(client, "--user", "--remove")
    assert [path for path in in_clients() if ".cache" not in path.parts] == []
    assert files(tmp_path) == {}


@pytest.mark.thorough
@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "copilot", "cursor"])
def test_a_project_that_the_last_release_connected_works_until_its_entries_are_replaced(
    desk, log_in, relay, client
):
    written = json.loads((Path(__file__).parents[1] / "formats/connected-0.2.json").read_text())
    for name, text in written.items():
        write(desk.project / name, text.replace("http://SERVER", relay.url))
    log_in("assigned")
    assert "engineering/code-reviewer" in desk.start(client, entry="").model
    report = desk.run("doctor", "--client", client, "--json", code=None).json["clients"][0]
    assert any("older hooks" in note for note in report["notes"])

    changed = [each["path"] for each in desk.run("connect", client, "--json").json["files"]]
    text = "".join(Path(path).read_text() for path in changed if str(desk.project) in path)
    assert not re.search("Bearer|bearer_token|apistash-key|--part 6|uv tool", text)
    commands = re.findall(r'"(?:command|bash)": "(.*)"', text)
    assert len(commands) == {"claude-code": 8, "codex": 2, "cursor": 1}.get(client, 3)
    assert all("--from" in command for command in commands)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "flags",
    [
        ("--no-hooks",),
        ("--root", "tree"),
        ("codex", "--system", "https://a/o/b"),
        ("--shared",),
        ("--system", "https://a"),
        ("--system", "https://a/o/b'`id`"),
        ("vim",),
    ],
)
def test_flags_that_do_not_go_together_change_nothing(cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    root = ("--root", tmp_path / "tree") if "--system" in flags else ()
    assert "error:" in cli("connect", *flags, *root, code=1).err
    assert files(tmp_path) == files(Path.home()) == {}
