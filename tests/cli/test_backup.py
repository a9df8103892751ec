"""Backups, and what the first format of tables, local data and backups holds."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from apistash_cli.local.folder import Folder
from tests.support.answers import changes
from tests.support.files import tree, write
from tests.support.plugins import kit
from tests.support.upstream import Theirs
from tests.support.world import World

# Written once, and never again: every later release must open them.
STORED = Path(__file__).parents[1] / "formats" / "1"
FORMAT_1 = STORED / "backup.jsonl"


def assert_holds_format_1(world):
    """A later release may add to an answer, and may change its guidance."""
    stored = json.loads((STORED / "answers.json").read_text())
    assert list(changes(stored, everything(world, []))) == []
    assert world.bootstrap("aps_format_1")["agent"]["name"] == "engineering/code-reviewer"
    assert world.catalog("aps_format_1") == [
        "code-reviewer",
        "engineering/a",
        "engineering/code-reviewer",
    ]


def everything(world, keys):
    answers = [world.post("/v1/bootstrap", key, {"primary_agent": True}).text for key in keys]
    for operation in (
        "accounts/get",
        "teams/list",
        "members/list",
        "connections/list",
        "audit/list",
    ):
        answers.append(world.admin(operation))
    for type in ("agents", "prompts", "resources", "tools"):
        for item in world.admin("content/list", type=type)["items"]:
            where = {"type": type, "space": item["space"], "name": item["name"]}
            history = world.admin("content/history", **where)["items"]
            answers += [world.admin("content/get", version=v["version"], **where) for v in history]
            answers.append(history)
    return answers


@pytest.fixture
def restore(cli):
    def restore(file, target, code=0, invoke=None):
        with target.served(invoke) as url:
            return cli(
                "restore", file, code=code, APISTASH_URL=url, APISTASH_KEY=target.operator_key
            )

    return restore


@pytest.mark.thorough
def test_a_restore_gives_identical_answers_also_after_a_cut(world, cli, restore, tmp_path):
    large = [
        {"key": f"k{n}", "load_when": "x", "instructions": f"{n}界" * 90_000} for n in range(4)
    ]
    world.put("draft", components=large)
    world.admin("content/activate", type="agents", name="draft", version=1)
    world.put("a b.md", "team:legal", "resources", content="Text\r\n")
    world.admin("hosts/update", allow=["localhost"])
    world.admin("members/delete", user="writer@example.com")
    cli("backup", file := tmp_path / "backup")
    assert not any(key in file.read_text() for key in world.keys.values())
    target, calls = World(), iter(range(99))

    def cut(function, event):
        answer = target.stack.invoke(function, event)
        return {"statusCode": 502} if next(calls) == 3 else answer

    assert "again to resume" in restore(file, target, code=1, invoke=cut).err
    restore(file, target)
    assert everything(target, world.keys.values()) == everything(world, world.keys.values())
    assert "no accounts" in restore(file, target, code=1).err


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda data: data[:-200], "checksum"),
        (lambda data: data.replace(b"Be specific", b"Be careless"), "checksum"),
        (lambda data: data.replace(b'"version":1', b'"version":99', 1), "later release"),
        (lambda data: data.decode().encode("utf-16"), "UTF-8"),
        (lambda data: b"", "checksum"),
    ],
)
def test_a_damaged_backup_restores_nothing(empty, restore, tmp_path, damage, told):
    (file := tmp_path / "backup").write_bytes(damage(FORMAT_1.read_bytes()))
    before = empty.items()
    assert told in restore(file, empty, code=1).err
    assert empty.items() == before


def test_a_backup_of_format_1_opens_whole_as_windows_checks_it_out(empty, restore, tmp_path):
    (file := tmp_path / "backup").write_bytes(
        b"\xef\xbb\xbf" + FORMAT_1.read_bytes().replace(b"\n", b"\r\n")
    )
    restore(file, empty)
    assert_holds_format_1(empty)


def test_a_data_folder_and_so_tables_of_format_1_open_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "apistash.sqlite3")) as database:
        database.executescript((STORED / "folder.sql").read_text())
    with closing(Folder(tmp_path)) as folder:
        assert_holds_format_1(World(folder))


@pytest.mark.thorough
def test_an_agent_too_large_for_one_request_survives_a_backup(world, cli, restore, empty, tmp_path):
    who, text = world.author("own"), "\x1b" * 380_000
    components = [{"key": "a", "load_when": "Now.", "instructions": text}]
    world.tool(who, "create_agent", name="me/a", identity=text)
    world.tool(who, "update_agent", name="me/a", expected_version=1, components=components)
    cli("backup", tmp_path / "backup")
    restore(tmp_path / "backup", empty)
    loaded = empty.tool(world.key(who), "agent_context", "rest", agent="me/a", component_keys=["a"])
    assert loaded["components"][0]["instructions"] == text


@pytest.mark.thorough
def test_a_backup_during_a_rename_holds_the_item_once(world, cli, restore, empty, tmp_path):
    def rename():
        world.admin("content/rename", type="agents", name="draft", new_name="a-first")

    with world.wire.before("BatchGetItem", rename):
        cli("backup", tmp_path / "backup")
    restore(tmp_path / "backup", empty)
    assert empty.admin("accounts/get") == world.admin("accounts/get")


@pytest.mark.thorough
def test_a_plugin_keeps_its_files_its_versions_and_its_upstream(cli, restore, tmp_path):
    theirs = Theirs(tmp_path / "theirs", kit())
    cli("push", theirs.address)
    theirs.commit(kit(answer="TWO"))
    cli("push", theirs.address)
    cli("backup", tmp_path / "backup")
    restore(tmp_path / "backup", target := World())
    with target.served() as url:
        there = {"APISTASH_URL": url, "APISTASH_KEY": target.operator_key}
        for version in ("1", "2"):
            show = ("plugins", "show", "kit", "--version", version, "--json")
            assert cli(*show, **there).json == cli(*show).json
        assert cli(*show, **there).json["upstream"]["repository"] == theirs.address
        cli("plugins", "rollback", "kit", **there)
        cli("export", tmp_path / "out", "--type", "plugins", **there)
    assert tree(tmp_path / "out/plugins/kit") == tree(write(tmp_path / "first", kit()))


def test_a_backup_replaces_only_a_backup_and_says_so(cli, tmp_path):
    notes, file = tmp_path / "notes.md", tmp_path / "company.jsonl"
    notes.write_text("Keep me.")
    assert "is not a backup" in cli("backup", notes, code=1).err
    assert notes.read_text() == "Keep me."
    assert "will be replaced" not in cli("backup", file).err
    assert "will be replaced" in cli("backup", file).err
