"""What `update` refuses, and what a cut-off install says. tests/external has real installs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import apistash
import apistash_cli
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


def test_a_copy_with_no_libraries_says_what_to_run(relay, tmp_path):
    url = relay.url.replace("http:", "https:")  # the hook needs a library only for TLS
    ours = os.pathsep.join(str(Path(it.__file__).parents[1]) for it in (apistash, apistash_cli))
    variables = {"PYTHONPATH": ours, "APISTASH_URL": url, "APISTASH_KEY": "aps_key"}
    write(tmp_path / ".apistash.json", {})

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-S", "-m", "apistash_cli", *arguments],
            env=os.environ | variables | {"APISTASH_DEBUG": ""},
            input=json.dumps({"cwd": str(tmp_path), "session_id": "a", "source": "startup"}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    repair = f"To repair it, run `curl -fsSL {url}/install.sh | sh`"
    for ran in map(run, ("update", "sync")):
        assert (ran.returncode, ran.stderr.count("\n"), repair in ran.stderr) == (1, 1, True)
    assert "in a clone of apistash" in run("serve").stderr
    hook = run("hook", "claude-code", "--from", "user")
    assert (hook.returncode, repair in json.loads(hook.stdout)["systemMessage"]) == (0, True)
