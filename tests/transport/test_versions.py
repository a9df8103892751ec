"""A command and a server of different versions."""

import pytest

from apistash import __version__, releases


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
