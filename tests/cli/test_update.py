"""What `apistash update` refuses. tests/external/test_installer.py has it install."""

from pathlib import Path
from types import SimpleNamespace

from apistash_cli.system.homes import config_home
from tests.support.laptop import write


def test_it_takes_no_program_over_plain_http(cli, relay):
    url = relay.url.replace("127.0.0.1", "127.1")  # our own server, by a name that is not exempt
    assert "is not HTTPS" in cli("update", url, code=1).err
    write(Path(config_home(), "saved-login.json"), {"url": url, "key": "aps_of_0.2"})
    by_login = cli("update", code=1, APISTASH_URL="", APISTASH_KEY="")
    assert "is not HTTPS" in by_login.err


def test_a_server_with_no_installer_is_named(cli, relay):
    assert "is the version that" in cli("update").out
    for status in (404, 200):  # an older server, and a proxy's own page
        relay.stack = SimpleNamespace(invoke=lambda *_, s=status: {"statusCode": s, "body": "id"})
        assert f"gave no installer (HTTP {status})" in cli("update", code=1).err
