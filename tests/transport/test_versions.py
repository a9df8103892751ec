"""A command and a server of different versions."""

import os
import subprocess

import pytest

from apistash import __version__, releases
from tests.support.command import APISTASH


@pytest.mark.parametrize(
    ("sender", "refused"),
    [
        ("apistash/0.1.0", True),
        ("apistash/0.2.10", True),
        (f"apistash/{__version__}", False),
        ("apistash/0.10.0", False),
        ("curl/0.1", False),
    ],
)
def test_only_a_command_that_is_too_old_is_told_how_to_update(empty, sender, refused):
    def answer(operation):
        return empty.post(f"/v1/admin/{operation}", None, {}, {"user-agent": sender})

    assert ("/install.sh | sh" in answer("backup/read").text) == refused
    assert answer("whoami").status_code == 200


def test_a_refusal_by_an_older_server_says_that_it_is_older(cli, world):
    def older(function, event):
        answer = world.stack.invoke(function, event)
        del answer["headers"][releases.VERSION_HEADER]
        return answer

    with world.served(older) as url:
        assert "server is older" in cli("teams", "create", "No Name", code=1, APISTASH_URL=url).err
    assert "server is older" not in cli("teams", "create", "No Name", code=1).err


def test_fields_whose_presence_a_client_tests_are_left_out_while_empty(world):
    world.connect("ci", plans=["organization"])
    world.admin("members/put", user="lead@example.com", teams=["legal"], maintains=["legal"])
    world.connect("lead", user="lead@example.com", member_rights=True)

    def present(who):
        return world.admin("whoami", who, account=None).keys() & {"plans", "user", "maintains"}

    assert [present(who) for who in (None, "administrator")] == [set(), set()]
    assert (present("ci"), present("lead")) == ({"plans"}, {"user", "maintains"})
    listed = world.admin("connections/list")["items"]
    assert [each["name"] for each in listed if "plans" in each] == ["ci"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("version", "told"),
    [
        (None, "upgrade it, or install the command from the server's release."),
        ("0.2.9", "upgrade it, or run `apistash update`."),
        (__version__, "apistash itself failed (KeyError)"),
    ],
)
def test_an_answer_that_lacks_a_field_is_put_down_to_an_older_server(world, version, told):
    def older(function, event):
        headers = {releases.VERSION_HEADER: version} if version else {}
        return {"statusCode": 200, "headers": headers, "body": "{}"}

    with world.served(older) as url:
        login = {"APISTASH_URL": url, "APISTASH_KEY": world.operator_key, "APISTASH_DEBUG": ""}
        command = [*APISTASH, "accounts", "list"]
        ran = subprocess.run(command, env=os.environ | login, capture_output=True, text=True)
    assert (ran.returncode, told in ran.stderr) == (1, True), ran.stderr
