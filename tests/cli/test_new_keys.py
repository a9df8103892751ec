"""A key that comes to life reaches a person, however its command ends."""

import errno
import os
import signal
import subprocess
import threading

import pytest

from apistash.operations import ops
from apistash_cli.remote import logins
from apistash_cli.system import output
from tests.support.command import APISTASH, as_in_a_terminal
from tests.support.outages import sends

WORKSPACE = "account: example\nconnections: [{name: a}, {name: b}, {name: c}]"
COMMANDS = {
    "apply": ("connections/create", "apply w.yaml"),
    "create": ("connections/create", "connections create a"),
    "rotate": ("connections/rotate", "connections rotate pipeline --overlap 1h"),
    "operator": ("operator/rotate", "operator rotate --yes"),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "w.yaml").write_text(WORKSPACE)
    monkeypatch.chdir(tmp_path)


def keys_in(ran):
    return list(ran.json["keys"].values()) if "keys" in ran.json else [ran.json["key"]]


def kept_in(home):
    return list(home.rglob("unshown-keys/*"))


def check_that_a_second_run_shows_working_keys(world, cli, home, name, **environment):
    [mode] = {path.stat().st_mode & 0o777 for path in kept_in(home)}
    assert mode == 0o600
    keys = keys_in(cli(*COMMANDS[name][1].split(), "--json", **environment))
    assert len(keys) == (3 if name == "apply" else 1)
    assert all(world.api(key).admin(ops.whoami()) for key in keys)
    assert kept_in(home) == []
    # A second rotation would have ended the key that is still in use.
    assert world.bootstrap("pipeline")


@pytest.mark.thorough
@pytest.mark.parametrize("name", COMMANDS)
def test_a_key_whose_output_failed_is_shown_by_the_next_run(
    world, cli, own_home, monkeypatch, name
):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(output, "print", full, raising=False)  # the built-in, as that module sees it
        assert "same command again" in cli(*COMMANDS[name][1].split(), "--json", code=1).err
    check_that_a_second_run_shows_working_keys(world, cli, own_home, name)


@pytest.mark.thorough
@pytest.mark.parametrize("how", ["SIGHUP", "SIGKILL", "/dev/full"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_key_survives_the_end_of_its_process(world, cli, own_home, name, how):
    operation, command = COMMANDS[name]
    started, cut = threading.Event(), []

    def invoke(function, event):
        answer = world.stack.invoke(function, event)
        if sends(event, operation) and how.startswith("SIG") and not cut:
            started.wait()
            cut.append(process.send_signal(getattr(signal, how)))
            process.wait()
        return answer

    sink = how if how.startswith("/") else os.devnull
    if not os.path.exists(sink):  # noqa: PTH110
        pytest.skip(f"no {sink} here")
    with world.served(invoke) as url, open(sink, "w") as stdout:  # noqa: PTH123
        environment = os.environ | {"APISTASH_URL": url, "APISTASH_ACCOUNT": "example"}
        process = subprocess.Popen(
            [*APISTASH, *command.split()],
            stdout=stdout,
            env=environment,
            preexec_fn=as_in_a_terminal,
        )
        started.set()
        assert process.wait(120) != 0
        check_that_a_second_run_shows_working_keys(world, cli, own_home, name, APISTASH_URL=url)


@pytest.mark.thorough
def test_a_rotation_that_lost_its_reply_is_finished_and_saved_by_the_next_run(world, cli):
    def lose(function, event):
        answer = world.stack.invoke(function, event)
        return {"statusCode": 504} if event["rawPath"].endswith("rotate") else answer

    with world.served(lose) as url:
        logins.save(logins.Login(url=url, key=world.operator_key))
        saved = {"APISTASH_URL": "", "APISTASH_KEY": ""}
        key = cli("operator", "rotate", "--yes", "--json", code=1, **saved).json["key"]
        assert "run that one again" in cli("whoami", code=1, **saved).err
        assert cli("operator", "rotate", "--json", **saved).json["key"] == key
        cli("whoami", **saved)


def test_a_refused_key_is_not_kept_and_a_home_that_cannot_be_written_only_warns(cli, own_home):
    cli("connections", "create", "pipeline", code=1)
    assert kept_in(own_home) == []
    (blocked := own_home / "file").touch()
    ran = cli("connections", "create", "a", XDG_CONFIG_HOME=str(blocked))
    assert "aps_" in ran.out
    assert "Cannot keep" in ran.err
