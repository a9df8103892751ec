import pytest

from tests.support.desk import Desk
from tests.support.proposing import company


@pytest.fixture
def world():
    return company()


@pytest.fixture
def desk(world, cli, tmp_path, monkeypatch, capsys):
    """A repository of somebody with no rights, which is also the working folder."""
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    desk = Desk(world, cli, tmp_path.resolve() / "project", monkeypatch, capsys)
    monkeypatch.chdir(desk.project)
    desk.use("plain")
    return desk
