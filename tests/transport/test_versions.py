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
