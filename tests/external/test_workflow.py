"""An agent follows `content_workflow` from start to end, through the official client."""

import json

import pytest

from apistash.operations import ops
from apistash_cli.remote.api import Api
from tests.support.command import Cli, serving
from tests.support.far_end import far_end
from tests.support.official import with_client

WHERE = {"path": "decisions/Why UTC.md", "team": "engineering"}


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_resources_and_prompts_on_the_deployed_stack(deployment, era):
    key = deployment.key(deployment.author("team:engineering"))

    async def work(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return json.loads(result.content[0].text)

        started = await call("bootstrap", primary_agent=True)
        assert started["teams"][0]["can_create"]["resources"]
        assert (await client.list_resources()).resources == []

        stored = await call("create_resource", content="Clocks change.", **WHERE)
        assert (stored["stored"], stored["readable"]) == (True, False)
        assert (await client.list_resources()).resources == []

        item = {"type": "resources", "space": "team:engineering", "name": WHERE["path"]}
        deployment.admin("content/expose", exposed=True, **item)
        [resource] = (await client.list_resources()).resources
        assert (await client.read_resource(resource.uri)).contents[0].text == "Clocks change."

        version = (await call("get_resource", **WHERE))["version"]
        await call("update_resource", content="Twice a year.", expected_version=version, **WHERE)
        stale = await call("update_resource", content="No.", expected_version=version, **WHERE)
        assert (stale["error"]["code"], stale["error"]["current_version"]) == (
            "version_conflict",
            2,
        )

        prompt = {"template": "Explain {{topic}}.", "arguments": [{"name": "topic"}]}
        await call("create_prompt", name="engineering/explain", **prompt)
        [listed] = (await client.list_prompts()).prompts
        return (await client.get_prompt(listed.name, {"topic": "UTC"})).messages[0].content.text

    assert with_client(deployment.url, key, work, era) == "Explain UTC."


def test_a_custom_tool_on_the_local_server(tmp_path, monkeypatch, capsys):
    with (
        far_end(tmp_path) as far,
        serving(tmp_path / "data", "--loopback-ca", far.ca_file) as server,
    ):
        far.respond = lambda request: request.reply(body=json.dumps(dict(request.headers)).encode())
        api, at = Api(server.url, server.key), {"account": "tidewater"}
        tool = {"url": f"https://{far.host}/", "headers": {"X-Key": "{{secret:ferry}}"}}
        api.admin(ops.hosts.update(allow=[far.host], **at))
        api.admin(ops.secrets.set(name="ferry", host=far.host, value="never-seen", **at))
        api.admin(ops.content.put(type="tools", name="sailings", definition=tool, **at))
        create = ("connections", "create", "agent", "--tool", "custom_*", "--json")
        key = Cli(monkeypatch, capsys)(*create, APISTASH_ACCOUNT="tidewater").json["key"]

        async def work(client):
            tools = (await client.list_tools()).tools
            return tools, await client.call_tool(tools[-1].name, {})

        seen_by_the_agent = with_client(server.url, key, work)
    assert far.seen[0].headers["x-key"] == "never-seen"
    assert seen_by_the_agent[1].structured_content["body"]["x-key"] == "[redacted]"
    assert (
        "never-seen" not in str(seen_by_the_agent) + (tmp_path / "data" / "server.log").read_text()
    )


def test_the_deployed_function_reads_its_secret_and_refuses_loopback(deployment, tmp_path):
    with far_end(tmp_path) as far:
        deployment.admin("hosts/update", allow=[far.host])
        deployment.admin("secrets/set", name="a", host=far.host, value="never-seen")
        item = deployment.put("a", type="tools", url=f"https://{far.host}/?key={{{{secret:a}}}}")
        answer = deployment.rpc(
            deployment.author(), "tools/call", {"name": item["item"]["mcp_name"]}
        )
    assert "not on the public internet" in answer.text
    assert far.seen == []
    assert deployment.admin("secrets/delete", name="a") == {"swept": True}


def test_a_backup_moves_a_local_server_to_the_stack_with_its_keys(
    empty_deployment, cli, world, tmp_path
):
    cli("backup", tmp_path / "backup")
    there = {"APISTASH_URL": empty_deployment.url, "APISTASH_KEY": empty_deployment.operator_key}
    cli("restore", tmp_path / "backup", **there)
    for key in world.keys.values():
        assert empty_deployment.bootstrap(key) == world.bootstrap(key)
    cli("backup", tmp_path / "again", **there)
    cli("accounts", "delete", "example", "--yes", **there)
