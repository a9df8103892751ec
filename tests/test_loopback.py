"""The suite's own guard. It is tried inside a network namespace that leads nowhere."""

import shutil
import subprocess
import sys

import pytest

from tests.support.sam import ROOT

pytestmark = pytest.mark.thorough

# It is no loopback address, and yet it is only this test's own listener.
OWN = "192.0.2.1"
LISTEN_THEN_TEST = f"""
import socket, subprocess, sys
subprocess.run("ip link set lo up && ip address add {OWN}/32 dev lo", shell=True, check=True)
with socket.create_server(("{OWN}", 8000)):
    subprocess.run([sys.executable, "-m", "pytest", "-rA", "--tb=line", *sys.argv[1:]])
"""
TESTS = f"""
import contextlib, socket, subprocess, pytest

def child_connects(host="{OWN}", port=8000):
    command = ["bash", "-c", f"echo > /dev/tcp/{{host}}/{{port}}"]
    return subprocess.run(command, env={{}}).returncode == 0

def test_connection():
    socket.create_connection(("{OWN}", 8000)).close()

def test_datagram():
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("{OWN}", 8000))

def test_swallowed_look_up():
    with contextlib.suppress(OSError):
        socket.getaddrinfo("name.invalid", 80, flags=socket.AI_NUMERICHOST)

@pytest.mark.installs
def test_installing():
    test_connection()
    assert child_connects()

def test_child():
    assert child_connects()

def test_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(("localhost", server.getsockname()[1])).close()
        assert child_connects(*server.getsockname())
"""


def failures(folder, *options):
    (folder / "pytest.ini").write_text(f"[pytest]\nmarkers = installs\npythonpath = {ROOT}\n")
    (folder / "test_it.py").write_text(TESTS)
    command = ["unshare", "--net", sys.executable, "-c", LISTEN_THEN_TEST, *options]
    lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    assert "PASSED test_it.py::test_loopback" in lines
    failed = (line for line in lines if line.startswith(("FAILED", "ERROR")))
    return {line.split()[1].partition("::test_")[2] for line in failed}


def test_only_a_test_that_installs_can_leave_loopback(tmp_path):
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("It needs iproute2, and the right to make a network namespace.")
    assert failures(tmp_path) == set()
    guarded = failures(tmp_path, "-p", "tests.support.loopback_plugin")
    assert guarded == {"connection", "datagram", "swallowed_look_up", "child"}


def test_this_suite_is_behind_the_guard(request):
    assert {"loopback_guards", "loopback_only"} <= set(request.fixturenames)
