"""The commands of an administrator."""

import json
import sys

import pytest

from apistash_cli.remote import saved_logins
from tests.support.world import refused


@pytest.mark.thorough
def test_an_administrators_day(world, cli):
    cli("teams", "create", "web")
    cli("members", "add", "New@example.com", "--team", "web")
    key = cli(
        *("connections", "create", "desk", "--user", "new@example.com", "--team", "web", "--json"),
        *("--tool", "*_agent", "--grant", "team:web:agents:create,update"),
    ).json["key"]

    def call(tool, **arguments):
        return cli("call", tool, json.dumps(arguments), "--json", APISTASH_KEY=key).json

    call("create_agent", name="web/helper", identity="One.")
    call("update_agent", name="web/helper", expected_version=1, identity="Two.")
    assert "-One.\n+Two." in cli("agents", "diff", "web/helper").out
    cli("agents", "rollback", "web/helper")
    cli("connections", "assign", "desk", "web/helper")
    cli("agents", "rename", "web/helper", "guide")
    role = call("bootstrap", primary_agent=True)["agent"]
    assert (role["name"], role["behavior"]["identity"]) == ("web/guide", "One.")
    assert "desk" in cli("agents", "history", "web/guide").out
    cli("agents", "unexpose", "web/guide")
    assert "team:web/guide is unavailable. It is not exposed." in cli("explain", "desk").out
    assert "desk" in cli("agents", "delete", "web/guide", "--yes").out
    assert "It was deleted" in cli("explain", "desk").out
    cli("connections", "revoke", "desk", "--yes")
    assert "refused the key" in cli("call", "setup", code=1, APISTASH_KEY=key).err
    log = [entry["action"] for entry in cli("audit", "--limit", "11", "--json").json]
    assert " ".join(reversed(log)) == (
        "team.create member.create connection.create agent.create agent.update agent.activate "
        "connection.update agent.rename agent.unexpose agent.delete connection.revoke"
    )
    for since, entries in (("1h", 2), ("2020-01-31", 2), ("2999-01-31", 0)):
        assert len(cli("audit", "--actor", "desk", "--since", since, "--json").json) == entries


@pytest.mark.parametrize(
    "command",
    [
        "agents delete draft",
        "connections revoke pipeline",
        "connections rotate pipeline",
        "teams delete legal",
        "members remove writer@example.com",
        "accounts delete solo",
        "operator rotate",
    ],
)
def test_nothing_destructive_happens_without_consent(world, cli, command):
    before = world.items()
    assert "--yes" in cli(*command.split(), code=1).err
    assert world.items() == before
    assert cli(*command.split(), "--yes", "--json").json
    assert world.items() != before


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("command", "shows"),
    [
        ("accounts list", "solo"),
        ("accounts show", "catalog_bytes"),
        ("teams list", "marketing"),
        ("members list", "dev@example.com"),
        ("connections list", "stranded"),
        ("connections show assigned", "team:legal"),
        ("agents list --unexposed", "draft"),
        ("agents show engineering/code-reviewer", "Quote the line"),
        ("explain unassigned code-reviewer", "writer@example.com is not in it"),
        ("audit --action team", "legal"),
        ("whoami", "operator"),
    ],
)
def test_each_view_is_for_people_and_for_scripts(cli, command, shows):
    assert shows in cli(*command.split()).out
    assert shows in json.dumps(cli(*command.split(), "--json").json)


def test_stored_text_cannot_drive_a_terminal(world, cli):
    world.put("a", description="\x1b[2J[red]x\u202e", identity="\x1b]0;title\x07")
    shown = cli("agents", "list").out + cli("agents", "show", "a").out
    assert "[red]x" in shown
    assert not {"\x1b", "\x07", "\u202e"} & set(shown)


def test_with_an_overlap_two_keys_work_and_a_third_ends_the_first(world, cli):
    rotate = ("connections", "rotate", "pipeline", "--overlap", "1h", "--json")
    second = cli(*rotate).json["key"]
    assert world.bootstrap("pipeline") == world.bootstrap(second)
    assert world.bootstrap(cli(*rotate).json["key"]) == world.bootstrap(second)
    with refused("unauthenticated"):
        world.bootstrap("pipeline")


def test_a_login_is_private_follows_a_rotation_and_goes_to_no_other_server(world, cli):
    unset = {"APISTASH_KEY": "", "APISTASH_URL": ""}
    cli("login", cli("whoami", "--json").json["url"] + "/mcp/", stdin=world.operator_key + "\r\n")
    assert sys.platform == "win32" or saved_logins.every()[0].path.stat().st_mode & 0o077 == 0
    cli("operator", "rotate", "--yes", **unset)
    assert cli("whoami", "--json", **unset).json["role"] == "operator"
    assert "refused the key" in cli("whoami", code=1).err
    other = unset | {"APISTASH_URL": "http://127.0.0.1:1"}
    assert "Set APISTASH_KEY" in cli("whoami", code=1, **other).err


def test_the_account_is_asked_for_when_the_key_has_several(cli):
    assert "example, solo" in cli("teams", "list", code=1, APISTASH_ACCOUNT="").err
    assert cli("agents", "list", "--account", "solo", "--json").json[0]["name"] == "reviewer"


def test_a_lead_is_added_in_one_command_and_stays_one(world, cli):
    cli("members", "add", "lead@example.com", "--team", "legal", "--maintains", "engineering")
    cli("members", "add", "lead@example.com", "--team", "marketing")
    lead = world.admin("members/get", user="lead@example.com")
    assert sorted(lead["teams"]) == ["engineering", "legal", "marketing"]
    assert lead["maintains"] == ["engineering"]
