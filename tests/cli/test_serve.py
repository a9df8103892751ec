"""`apistash serve`, as a process of its own."""

import itertools
import json
import os
import re
import subprocess
import threading
from contextlib import suppress

import httpx
import pytest

from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.system.failure import Failure
from tests.support.command import APISTASH, serving


def run(*arguments):
    return subprocess.run([*APISTASH, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.thorough
def test_a_first_start_prints_a_key_and_a_call_that_work_and_ignores_real_aws_settings(tmp_path):
    settings = {"AWS_PROFILE": "missing", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    command = [*APISTASH, "serve", "--port", "0", "--data", tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | settings
    ) as server:
        try:
            welcome = "".join(itertools.takewhile(lambda line: "Ctrl+C" not in line, server.stdout))
            url, key = re.search(r'claude mcp add .* (\S+)/mcp .* Bearer (\S+)"', welcome).groups()
            role = Api(url, key).result_of("/v1/bootstrap", {"primary_agent": True})["agent"]
            assert role["name"] in run("call", "bootstrap", '{"primary_agent": true}').stdout
            assert "Another server" in run("serve", "--port", "0", "--data", tmp_path).stderr
            with serving(tmp_path / "other", "--empty") as other:
                assert other.url in run("whoami").stdout
            assert url in run("whoami").stdout
            rebound = httpx.get(f"{url}/healthz", headers={"host": "evil.example"}, trust_env=False)
            assert rebound.status_code == 403
        finally:
            server.kill()
    assert key not in (log := (tmp_path / "server.log").read_text())
    assert role["name"] in log


@pytest.mark.thorough
def test_on_the_demo_its_developer_proposes_and_the_operator_publishes(tmp_path, monkeypatch):
    def done(*arguments):
        ran = run(*arguments)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def propose(*more):
        return json.loads(done("propose", *more, "-m", "Why.", "--json"))

    def is_served():
        done("sync")
        return "primary key" in rule.read_text()

    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    rule = project / ".claude/rules/sql.md"
    with serving(tmp_path / "data") as server:
        done("connect", "claude-code")
        rule.write_text(edited := rule.read_text() + "Give each table a primary key.\n")
        first = propose()
        assert "developer@tidewater.example" in first["author"]
        done("proposals", "withdraw", first["id"])
        id = propose()["id"]
        done("proposals", "approve", id)
        assert not is_served()
        done("proposals", "publish", id)
        assert is_served()

        rule.write_text(edited + "Name each index.\n")
        with monkeypatch.context() as patch:
            patch.setenv("APISTASH_KEY", server.key)  # a key that is named is the one that is used
            own = propose()
        assert own["author"] == "operator"
        done("proposals", "withdraw", own["id"])


@pytest.mark.thorough
def test_every_acknowledged_write_survives_kill_9(tmp_path):
    acknowledged, enough = [], threading.Event()

    def write(writer):
        api = Api(first.url, first.key)
        with suppress(Failure):
            for n in itertools.count():
                item = {"account": "a", "type": "agents", "name": f"w{writer}-{n}"}
                api.admin(ops.content.put(definition={"identity": item["name"]}, **item))
                acknowledged.append(item)
                if len(acknowledged) >= 30:
                    enough.set()

    with serving(tmp_path, "--empty") as first:
        Api(first.url, first.key).admin(ops.accounts.put(account="a"))
        Api(first.url, first.key).admin(
            ops.secrets.set(account="a", name="s", host="h", value="12345678")
        )
        writers = [threading.Thread(target=write, args=(n,)) for n in range(4)]
        for writer in writers:
            writer.start()
        assert enough.wait(120)
    for writer in writers:
        writer.join()
    with serving(tmp_path) as second:
        api = Api(second.url, first.key)
        for item in acknowledged:
            assert api.admin(ops.content.get(**item))["definition"]["identity"] == item["name"]
        [account] = api.pages(ops.accounts.list())
        stored = list(api.pages(ops.content.list(account="a", type="agents")))
        assert account["usage"]["agents"] == len(stored)
        assert len(list(api.pages(ops.audit.list(account="a", action="agent")))) == len(stored)


def test_a_server_that_is_not_there_is_a_message(cli):
    assert "Cannot reach" in cli("whoami", code=1, APISTASH_URL="http://127.0.0.1:1").err
