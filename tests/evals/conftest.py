import pytest

from tests.support.command import Cli
from tests.support.evaluating import endpoint


@pytest.fixture
def model():
    with endpoint() as server:
        yield server


@pytest.fixture
def evaluate(model, monkeypatch, capsys):
    """`apistash eval` on the scripted endpoint. It has a server if the test asks for `cli`."""
    command = Cli(monkeypatch, capsys)
    return lambda *given, **more: command("eval", *model.options, *given, **more)
