"""Writers and readers that really run at once, on the deployed stack."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from apistash.operations import ops
from apistash_cli.remote.api import Api
from tests.support.command import serving
from tests.support.world import Refused


def race(calls):
    """How often each outcome came."""
    ready = threading.Barrier(len(calls))

    def run(call):
        ready.wait()
        try:
            call()
        except Refused as refusal:
            return refusal.code
        return "won"

    with ThreadPoolExecutor(len(calls)) as pool:
        return Counter(pool.map(run, calls))


def writes(deployment, tool, arguments):
    who = deployment.author("own")
    return race([partial(deployment.tool, who, tool, "rest", **each) for each in arguments])


def test_of_eight_updates_from_one_version_one_wins(deployment):
    updates = [{"name": "me/scratch", "expected_version": 1, "identity": f"{n}"} for n in range(8)]
    assert writes(deployment, "update_agent", updates) == {"won": 1, "version_conflict": 7}
    assert [entry["action"] for entry in deployment.audit()].count("agent.update") == 1


def test_of_eight_creations_with_room_for_three_three_win(deployment):
    deployment.admin("accounts/put", plan={"agents": 8})
    agents = [{"name": f"me/a{n}", "identity": "x"} for n in range(8)]
    assert writes(deployment, "create_agent", agents) == {"won": 3, "capacity_exceeded": 5}
    assert deployment.admin("accounts/get")["usage"]["agents"] == 8


def test_of_two_who_take_one_name_one_wins(deployment):
    tool = partial(deployment.tool, deployment.author("own"))
    create = partial(tool, "create_agent", name="me/new", identity="x")
    rename = partial(tool, "rename_agent", name="me/scratch", new_name="me/new")
    assert race([create, rename]) == {"won": 1, "already_exists": 1}


def test_writes_to_different_agents_all_win(deployment):
    agents = [{"name": f"me/a{n}", "identity": "x"} for n in range(8)]
    assert writes(deployment, "create_agent", agents) == {"won": 8}
    assert len(deployment.catalog("writer")) == 11


def test_32_readers_beside_writers_get_no_error_and_nothing_stale(deployment):
    names, acknowledged = ["a", "b"], {}

    def publish(name, version):
        deployment.put(name, identity=str(version), description=str(version))
        acknowledged[name] = version

    def write(name):
        for version in range(2, 16):
            publish(name, version)

    def read(name):
        for _ in range(12):
            at_least = dict(acknowledged)
            result = deployment.bootstrap("assigned", name, request_agent_catalog=True)
            role = result["agent"]
            assert int(role["behavior"]["identity"]) == role["version"] >= at_least[name]
            for entry in result["agent_catalog"]["agents"][:2]:
                assert int(entry["description"]) >= at_least[entry["name"]]

    for name in names:
        publish(name, 1)
    calls = [partial(write, name) for name in names] + [partial(read, n) for n in names * 16]
    assert race(calls) == {"won": 34}


def test_the_local_server_runs_on_another_dynamodb(deployed, tmp_path):
    with serving(tmp_path, "--dynamodb-url", deployed.endpoint) as server:
        assert len(list(Api(server.url, server.key).pages(ops.accounts.list()))) == 1
    assert deployed.dynamodb.scan(TableName="apistash-content")["Items"]
