import shutil
import sys
from pathlib import Path

import pytest

from apistash_cli.clients import setup
from tests.support.desk import Desk


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """A PATH with the command and git, and with none of this machine's clients."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "git").symlink_to(shutil.which("git"))
    (folder / "apistash").symlink_to(Path(sys.executable).with_name("apistash"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def install():
    """Makes these clients count as installed."""
    return lambda *clients: [setup.of(client).home().mkdir(parents=True) for client in clients]


@pytest.fixture
def log_in(world, cli, relay, monkeypatch):
    """Logs in with a Connection's key. No variable names a server or a key."""
    for name in ("APISTASH_URL", "APISTASH_KEY"):
        monkeypatch.delenv(name)
    world.connect("solo", account="solo")
    world.connect("boss", admin=True, user="dev@example.com")
    return lambda who, *options: cli("login", relay.url, *options, stdin=world.key(who))


@pytest.fixture
def desk(world, cli, log_in, tmp_path, monkeypatch, capsys):
    """An empty repository."""
    return Desk(world, cli, tmp_path.resolve() / "project", monkeypatch, capsys)
