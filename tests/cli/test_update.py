"""What `apistash update` refuses. tests/external/test_installer.py has it install."""

from types import SimpleNamespace


def test_it_takes_no_program_over_plain_http(cli):
    assert "is not HTTPS" in cli("update", "http://apistash.example.com", code=1).err


def test_a_server_with_no_installer_is_named(cli, relay):
    assert "is the version that" in cli("update").out
    for status in (404, 200):  # an older server, and a proxy's own page
        relay.stack = SimpleNamespace(invoke=lambda *_, s=status: {"statusCode": s, "body": "id"})
        assert f"gave no installer (HTTP {status})" in cli("update", code=1).err
