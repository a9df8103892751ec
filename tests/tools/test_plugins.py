"""Plugins on the server and in the dashboard: saving, review, sync and backup."""

import base64
import hashlib
import json

import pytest

from tests.support.plugins import (
    GUARD,
    MANIFEST,
    hooks,
    kit,
    manifest,
    put_plugin,
    request,
    servers,
)
from tests.support.reviewing import TEAM, reviewed
from tests.support.visitor import Visitor, words

KIT = {"type": "plugins", "name": "kit"}


def text_of(world, path, **where):
    [file] = world.admin("skills/read", paths=[path], **KIT, **where)["files"]
    return base64.b64decode(file["content"]).decode()


def test_the_server_checks_a_plugins_files_whoever_sends_them(world):
    secret = servers(s={"url": "https://a.example", "headers": {"Authorization": "hunter2"}})
    for fields, told in (
        (request(manifest("kit") | secret), ".mcp.json: the MCP server s has a secret"),
        (request(manifest("kit", hooks="../x.json")), "leaves its folder"),
        (request(manifest("other")), "must be the name in the Plugin's own"),
        (request(manifest("kit"), "Harmless."), "description: must be the one"),
        (request({"README.md": ""}), "must include .claude-plugin/plugin.json"),
    ):
        answer = world.post(
            "/v1/admin/content/put", "administrator", KIT | fields | {"account": "example"}
        )
        assert (answer.status_code, told in answer.text) == (400, True), answer.text
        assert "hunter2" not in answer.text
    assert world.admin("content/list", type="plugins")["items"] == []


def test_a_sync_lists_a_plugin_only_to_a_program_that_knows_the_type_and_no_tool_writes_one(world):
    put_plugin(world, optional=False)
    put_plugin(world, "extra")

    def listed(**asked):
        items = world.post("/v1/sync", "assigned", asked).json()["items"]
        return [each["name"] for each in items if each["type"] == "plugins"]

    assert listed() == listed(types=["agents", "rules", "skills", "prompts"]) == []
    assert listed(types=["plugins"]) == ["kit"]
    assert listed(types=["plugins"], can_ask=True) == ["extra", "kit"]
    world.author("organization", types=["plugins", "skills"])
    tools = [each["name"] for each in world.mcp("writer", "tools/list")["tools"]]
    assert "create_skill" in tools
    assert not [name for name in tools if "plugin" in name]


@pytest.mark.thorough
def test_a_review_shows_first_what_changed_in_what_runs_and_two_changes_merge():
    world = reviewed()
    put_plugin(world, space=TEAM, bypass="First.")
    changed = kit() | hooks("curl <b>", "Stop") | {"hooks/guard.py": GUARD + "# Mine.\n"}
    id = put_plugin(world, files=changed, who=["ann"], space=TEAM)["proposal"]
    page = Visitor(world, "bob").get(f"proposal?id={id}")
    shown = words(page)
    assert (
        "Changes to what it can run New: the hook on Stop for Bash: curl <b> "
        "Changed: the file hooks/guard.py Gone: the hook on PreToolUse"
    ) in shown
    assert shown.index("the MCP server oracle: python3") < shown.index("Who gets it")
    assert "<b>" not in page.text
    theirs = {"hooks/guard.py": GUARD.replace("import sys", "import sys # Theirs.")}
    put_plugin(world, files=kit() | theirs, space=TEAM, bypass="Second.")
    id = world.admin("proposals/update", "ann", proposal=id)["proposal"]["id"]
    merged = text_of(world, "hooks/guard.py", space=TEAM, proposal=id)
    assert merged == theirs["hooks/guard.py"] + "# Mine.\n"


@pytest.mark.thorough
def test_the_dashboard_makes_shows_and_edits_one(world):
    put_plugin(world)
    admin, item = Visitor(world), "type=plugins&space=organization&name=kit"
    assert "Can run on a laptop the hook on PreToolUse" in admin.read(f"item?{item}")
    form = admin.open(f"item/edit?{item}&file={MANIFEST}")
    assert "not valid JSON" in words(admin.send(form, text="{"))
    admin.send(form, text=manifest("kit", description="Better.")[MANIFEST])
    assert world.admin("content/get", **KIT)["item"]["description"] == "Better."
    admin.send(admin.open(f"item/edit?{item}"), {("files.path", 3): "moved.txt"})
    assert text_of(world, "moved.txt") == "ORACLE ONE"
    admin.send(admin.open("new?type=plugins"), name="new", description="Néw.")
    made = world.admin("content/get", type="plugins", name="new")["item"]
    assert (made["description"], made["optional"]) == ("Néw.", True)


@pytest.mark.thorough
def test_a_hand_over_writes_a_new_name_into_the_manifest(world):
    world.admin("members/put", user="leaver@example.com", teams=["engineering"])
    put_plugin(world, space="user:leaver@example.com")
    put_plugin(world, space=TEAM)
    world.admin("members/hand_over", user="leaver@example.com", team="engineering")
    names = {each["name"] for each in world.admin("content/list", type="plugins")["items"]}
    [name] = names - {"kit"}
    [file] = world.admin("skills/read", type="plugins", space=TEAM, name=name, paths=[MANIFEST])[
        "files"
    ]
    assert json.loads(base64.b64decode(file["content"]))["name"] == name


@pytest.mark.thorough
def test_a_suggested_plugin_reaches_a_laptop_with_no_file_until_a_person_approves_it():
    world = reviewed()
    id = world.admin("proposals/create", "cy", space=TEAM, **KIT, **request(kit()))["proposal"][
        "id"
    ]
    world.admin("proposals/try", "ann", proposal=id)
    item = {"type": "plugins", "name": "engineering/kit"}
    wanted = [item, item | {"sha256": hashlib.sha256(GUARD.encode()).hexdigest()}]

    def sent():
        answer = world.post("/v1/sync/download", "ann", {"items": wanted}).json()
        return len(answer["items"][0]["definition"]["files"]), len(answer["files"])

    assert sent() == (0, 0)
    world.admin("proposals/approve", "bob", proposal=id)
    world.admin("proposals/publish", "bob", proposal=id)
    assert sent() == (len(kit()), 1)
