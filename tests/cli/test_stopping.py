"""Commands and the local server, when they are told to stop or their disk is full."""

import os
import resource
import signal
import socket
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.system.failure import Failure
from tests.support.command import APISTASH, as_in_a_terminal, serving

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_backup_that_is_told_to_stop_leaves_no_file(world, tmp_path, sent):
    started, during = threading.Event(), []

    def invoke(function, event):
        started.wait()
        if not during and (files := list(tmp_path.iterdir())):
            during.extend(files)
            process.send_signal(sent)
            process.wait()
        return world.stack.invoke(function, event)

    with world.served(invoke) as url:
        login = {"APISTASH_URL": url, "APISTASH_KEY": world.operator_key}
        process = subprocess.Popen(
            [*APISTASH, "backup", tmp_path / "b"],
            env=os.environ | login,
            preexec_fn=as_in_a_terminal,
        )
        started.set()
        assert process.wait(120) == -sent
    assert during
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_stops_the_server_quietly_while_requests_are_half_sent(tmp_path, presses):
    with serving(
        tmp_path, "--empty", stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal
    ) as server:
        sockets = [
            socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) for _ in range(20)
        ]
        for each in sockets:
            each.sendall(b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{")
        Api(server.url, server.key).admin(ops.whoami())
        server.send_signal(signal.SIGINT)
        if presses == 2:
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(0.3)
            server.send_signal(signal.SIGINT)
        assert server.communicate(timeout=60)[1].strip() == "Stopped."
        for each in sockets:
            each.close()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_on_a_full_disk_writes_name_the_cause_and_reads_and_backup_go_on(cli, tmp_path):
    item = {"account": "a", "type": "agents", "name": "x"}
    with serving(tmp_path / "data", "--empty") as server:
        api = Api(server.url, server.key)
        api.admin(ops.accounts.put(account="a"))
        api.admin(ops.content.put(definition={"identity": "one"}, **item))
        usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
        with pytest.raises(Failure, match="disk"):
            api.admin(ops.content.put(definition={"identity": "two"}, **item))
        with pytest.raises(Failure, match="disk"):
            api.admin(ops.secrets.set(account="a", name="s", host="h", value="12345678"))
        assert api.admin(ops.content.get(**item))["definition"]["identity"] == "one"
        cli("backup", tmp_path / "b", APISTASH_URL=server.url, APISTASH_KEY=server.key)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
        written = api.admin(ops.content.put(definition={"identity": "two"}, **item))
        assert written["item"]["version"] == 2
