import gc
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from aws_lambda_powertools import Logger
from hypothesis import settings

from tests.support.command import Cli
from tests.support.world import World

pytest_plugins = ["tests.support.loopback_plugin"]

gc.set_threshold(50_000)  # moto and botocore leave a large heap, which each collection walks
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Nothing that a test starts may find a real account, a metadata service or the user's own login.
for name in [name for name in os.environ if name.startswith(("AWS_", "APISTASH_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    SAM_CLI_TELEMETRY="0",
)

# A logger keeps the stream that it first had, and pytest gives each test a new standard output.
for service in (
    "auth",
    "mcp",
    "bootstrap",
    "agent_context",
    "manage",
    "custom_tool",
    "dashboard",
    "delivery",
    "installer",
    "usage",
    "webhooks",
):
    Logger(service=service, stream=SimpleNamespace(write=lambda text: sys.stdout.write(text)))


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    # A function that starts in a server's thread as a test ends puts that test's variables back.
    for name in [name for name in os.environ if name.startswith("APISTASH_")]:
        del os.environ[name]
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(home / name))
    # `login` and `connect` edit the clients' own settings. Only uv's cache stays shared.
    monkeypatch.setenv("UV_CACHE_DIR", os.environ.get("UV_CACHE_DIR", f"{Path.home()}/.cache/uv"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("person")))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def empty():
    """A deployment with no accounts."""
    return World()


@pytest.fixture
def world():
    """A deployment with the contract's two example accounts."""
    return World.with_examples()


@pytest.fixture(scope="session")
def relay():
    """One loopback server, which passes requests to the stack of the test that is running."""
    relay = SimpleNamespace()
    with World().served(lambda *request: relay.stack.invoke(*request)) as relay.url:
        yield relay


@pytest.fixture
def cli(world, relay, monkeypatch, capsys):
    """The apistash command, as the operator of `world`, over loopback HTTP."""
    relay.stack = world.stack
    monkeypatch.setenv("APISTASH_URL", relay.url)
    monkeypatch.setenv("APISTASH_KEY", world.operator_key)
    return Cli(monkeypatch, capsys)


@pytest.fixture
def logs(capsys):
    """A function that returns what the functions have logged since it was last called."""
    return lambda: capsys.readouterr().out
