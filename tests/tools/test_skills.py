"""Skills: staged, saved and served as whole folders."""

import base64
import hashlib
import json
import random
from datetime import timedelta

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash.models.definitions.skill_draft import Draft, instructions_in
from apistash.models.records.core import now
from tests.support.skills import definition, main_file, put_skill, read, stage
from tests.support.world import World, refused

TEAM = "team:engineering"
FILES = {
    "scripts/run.sh": b"#!/bin/sh\r\necho hi\n",
    "assets/logo 1.png": bytes(range(256)),
    "notes/é%20.md": "\ufeffText".encode(),
    "empty": b"",
    "same-as-the-body.json": b"{}",
}


def stored_files(world):
    return [item["sk"]["S"] for _, item in world.items() if item["pk"]["S"].startswith("files#")]


@pytest.mark.parametrize(
    ("space", "root"),
    [
        ("organization", "skill://pdf"),
        (TEAM, "skill://~engineering/pdf"),
        ("user:dev@example.com", "skill://~me/pdf"),
    ],
)
def test_every_file_comes_back_byte_for_byte(world, space, root):
    put_skill(world, "pdf", FILES, space=space)
    [skill] = world.mcp("assigned", "skills/list")["skills"]
    assert (skill["uri"], skill["frontmatter"]["name"]) == (f"{root}/SKILL.md", "pdf")
    assert world.mcp("assigned", "skills/get", uri=skill["uri"])["skill"] == skill
    contents = [read(world, "assigned", file["uri"]) for file in skill["resources"]]
    assert sorted(contents) == sorted([main_file("pdf"), *FILES.values()])
    for file, content in zip(skill["resources"], contents, strict=True):
        assert (file["digest"], file["size"]) == (
            f"sha256:{hashlib.sha256(content).hexdigest()}",
            len(content),
        )
    children = world.mcp("assigned", "resources/directory/read", uri=root)["resources"]
    assert {"uri": f"{root}/scripts", "name": "scripts", "mimeType": "inode/directory"} in children
    assert len(children) == 6


def test_the_extension_exists_only_for_a_caller_who_has_a_skill(world):
    who = world.connect("plain")

    def answers():
        asked = [
            ("server/discover", {}),
            ("skills/list", {}),
            ("resources/list", {}),
            ("resources/read", {"uri": "skill://a/SKILL.md"}),
            ("skills/get", {"uri": "skill://a/SKILL.md"}),
        ]
        return [world.rpc(who, method, params).json() for method, params in asked]

    before = answers()
    assert [each["error"]["code"] for each in before[1:]] == [-32601, 403, 403, -32601]
    put_skill(world, "a", space=TEAM)
    put_skill(world, "a")
    discovered, listed, resources, file, _ = (each["result"] for each in answers())
    assert discovered["capabilities"].keys() == {"tools", "resources", "extensions"}
    assert (len(listed["skills"]), resources["resources"], len(file["contents"])) == (1, [], 1)
    with refused("invalid_params"):
        read(world, who, "skill://~engineering/a/SKILL.md")
    world.admin("content/expose", type="skills", name="a", exposed=False)
    assert answers() == before


@pytest.mark.thorough
def test_a_cut_off_push_leaves_the_old_version_and_a_rerun_sends_the_rest(world):
    put_skill(world, "a", {"one": b"1", "two": b"2"})
    files = {"SKILL.md": main_file("a"), "one": b"1", "two": b"two", "three": b"3"}
    stage(world, "a", {"two": b"two"})
    with refused("invalid_params"):
        world.admin("content/put", type="skills", name="a", definition=definition("a", files))
    assert read(world, "assigned", "skill://a/two") == b"2"
    assert stage(world, "a", files) == 1
    assert put_skill(world, "a", files)["item"]["version"] == 2
    assert stage(world, "other", files) == 4  # no Skill learns what another holds


def a_day_later(world):
    def aged(item):
        if item["pk"]["S"] != "uploads":
            return item
        at = {"at": (now() - timedelta(hours=25)).isoformat()}
        return item | {"data": {"S": json.dumps(json.loads(item["data"]["S"]) | at)}}

    world.rewind([(table, aged(item)) for table, item in world.items()])


def test_the_sweep_takes_what_was_never_published_and_nothing_else(world):
    before = world.items()
    stage(world, "a", {"left over": b"{}"})
    put_skill(world, "a", {"kept": b"kept"})
    stage(world, "never", {"x": b"x"})
    world.admin("sweep", account=None)
    assert len(stored_files(world)) == 4
    a_day_later(world)
    world.admin("sweep", account=None)
    assert len(stored_files(world)) == 2
    assert read(world, "assigned", "skill://a/kept") == b"kept"
    assert world.admin("content/get", type="skills", name="a")["version"] == 1
    stage(world, "a", {"more": b"more"})
    world.admin("content/delete", type="skills", name="a", purge=True)
    places = [
        {
            (i["pk"]["S"], i["sk"]["S"])
            for t, i in items
            if "audit" not in t and i["pk"]["S"] != "deployment"
        }
        for items in (before, world.items())
    ]
    assert places[0] == places[1]


def test_a_save_that_races_the_sweep_never_publishes_a_missing_file(world):
    stage(world, "a", files := {"SKILL.md": main_file("a")})
    a_day_later(world)
    sweep = world.wire.before("TransactWriteItems", lambda: world.admin("sweep", account=None))
    with sweep, refused("invalid_params"):
        world.admin("content/put", type="skills", name="a", definition=definition("a", files))
    assert world.admin("content/list", type="skills")["items"] == []


@pytest.mark.thorough
def test_the_sweep_keeps_a_large_file_that_two_people_pushed_at_once(world):
    put_skill(world, "a")
    files = {"large": bytes(2_200_000)}
    content = base64.b64encode(files["large"]).decode()

    def send():
        world.admin("skills/stage", name="a", files=[content])

    for _ in world.interleaved(send, lambda: put_skill(world, "a", files)):
        a_day_later(world)
        world.admin("sweep", account=None)
        assert read(world, "assigned", "skill://a/large") == files["large"]


def test_staged_files_of_many_skills_together_must_fit_the_plan(world):
    world.admin("accounts/put", plan={"stored_bytes": 200_000})
    stage(world, "a", {"x": bytes(120_000)})
    with refused("capacity_exceeded"):
        stage(world, "b", {"x": bytes(120_000)})
    put_skill(world, "a")


@pytest.mark.parametrize(
    "paths",
    [
        ["../x"],
        ["/x"],
        ["a\\b"],
        ["C:x"],
        [".GIT/config"],
        ["a/.. /b"],
        ["skill.md"],
        ["A/x", "a/y"],
        ["a", "a/b"],
        ["a/b", "A"],
        ["é", "e\u0301"],
        ["x", "x."],
    ],
)
def test_a_path_that_leaves_the_folder_or_collides_is_refused(world, paths):
    files = {"SKILL.md": main_file("a")} | dict.fromkeys(paths, b"x")
    with refused("invalid_params") as error:
        world.admin("content/put", type="skills", name="a", definition=definition("a", files))
    assert ".path: " in error["message"]


@pytest.mark.parametrize(("count", "size"), [(512, 1), (1, 3 * 2**20 + 1), (6, 3 * 2**20)])
def test_a_skill_past_a_limit_is_refused(world, count, size):
    whole = definition("a", {"SKILL.md": main_file("a")})
    whole["files"] += [{"path": f"{n}", "sha256": "0" * 64, "size": size} for n in range(count)]
    with refused("limit_exceeded"):
        world.admin("content/put", type="skills", name="a", definition=whole)


def test_a_rename_makes_a_version_and_a_rollback_keeps_the_name(world):
    put_skill(world, "old")
    put_skill(world, "old", {"SKILL.md": main_file("old", "Second.")})
    assert (
        world.admin("content/rename", type="skills", name="old", new_name="new")["item"]["version"]
        == 3
    )
    assert read(world, "assigned", "skill://new/SKILL.md") == main_file("new", "Second.")
    world.admin("content/activate", type="skills", name="new", version=1)
    assert read(world, "assigned", "skill://new/SKILL.md") == main_file("new")
    assert world.mcp("assigned", "skills/list")["skills"][0]["frontmatter"]["name"] == "new"


def test_management_tools_edit_a_skill_and_leave_the_rest_of_it_alone(world):
    writer, name = world.author("own", TEAM, types=["skills"]), "engineering/a"
    world.tool(
        writer,
        "create_skill",
        name="me/b",
        description="B: it.",
        instructions="Go.",
        files=[{"path": "x.bin", "content": "/w==", "encoding": "base64"}],
    )
    assert read(world, "assigned", "skill://~me/b/x.bin") == b"\xff"
    head = b"---\r\n# a comment\r\nname: a\r\ndescription: >\r\n  Does\r\n\r\n  it.\r\n"
    head += b"license: MIT\r\n---\r\n"
    put_skill(
        world, "a", {"SKILL.md": head + b"Old.", "run": b"1", "go": b"2"}, ["run"], space=TEAM
    )
    changes = {
        "description": "New.",
        "files": [{"path": "new.md", "content": "3"}],
        "remove_files": ["go"],
    }
    assert (
        "Version 2"
        in world.tool(writer, "update_skill", name=name, expected_version=1, **changes)["waiting"]
    )
    assert read(world, "assigned", "skill://~engineering/a/go") == b"2"
    world.admin("content/approve", type="skills", space=TEAM, name="a", version=2)
    assert read(world, "assigned", "skill://~engineering/a/SKILL.md") == (
        b"---\r\n# a comment\r\nname: a\r\ndescription: New.\r\nlicense: MIT\r\n---\r\nOld."
    )
    source = world.tool(writer, "get_skill", name=name, path="new.md")
    assert (source["instructions"], source["content"]) == ("Old.", "3")
    assert [(f["path"], f["executable"]) for f in source["files"]] == [
        ("SKILL.md", False),
        ("new.md", False),
        ("run", True),
    ]
    with refused("invalid_params"):
        world.tool(
            writer,
            "update_skill",
            name=name,
            expected_version=2,
            files=[{"path": "SKILL.md", "content": "---\nhooks: {}\n---"}],
        )


@settings(max_examples=60)
@given(
    st.text(min_size=1).filter(str.strip)
    | st.sampled_from(["no", "1.5", "a\n---\nhooks: x", "a\x85b: c", "x #y"]),
    st.text(),
)
@pytest.mark.thorough
def test_no_description_or_text_can_add_a_setting(description, instructions):
    [content] = Draft.new("a", description, instructions).contents
    assert yaml.safe_load(content.decode().split("---")[1]) == {
        "name": "a",
        "description": description,
    }
    assert instructions_in(content) == instructions


@pytest.mark.thorough
def test_a_backup_holds_every_version_of_the_largest_file(world, cli, tmp_path):
    largest = random.Random(1).randbytes(3 * 2**20)
    put_skill(world, "a", {"large": largest})
    put_skill(world, "a", FILES)
    world.admin("accounts/put", offline_hours=1)
    cli("backup", file := tmp_path / "backup")
    assert json.loads(file.read_text().partition("\n")[0])["version"] == 3
    target = World()
    with target.served() as url:
        cli("restore", file, APISTASH_URL=url, APISTASH_KEY=target.operator_key)
    assert target.admin("accounts/get") == world.admin("accounts/get")
    target.admin("content/activate", type="skills", name="a", version=1)
    assert read(target, world.key("assigned"), "skill://a/large") == largest
