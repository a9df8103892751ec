"""The steps that write content, and read it back by each route."""

import secrets
import time

from apistash import Json
from apistash.models.keys import hash_key
from apistash.models.kinds import CAPABILITIES
from apistash.operations import ops
from apistash_cli.check import account
from apistash_cli.check.probe import Fault, Probe, require

AGENT, COMPONENT, MEMBER = "checker", "details", "check@example.invalid"
IDENTITY, DETAILS = "You check déploiements.", "Say what you ran."
BOOTSTRAP = {"primary_agent": True}
CONTEXT = {"agent": AGENT, "component_keys": [COMPONENT]}
# The function reads the tool's secret, and its guard then refuses this host, so nothing is sent.
_HOST = "localhost:1"


def write(probe: Probe) -> None:
    account.create(probe)
    component = {
        "key": COMPONENT,
        "name": "Details",
        "description": "What to report.",
        "load_when": "The task is a check.",
        "instructions": DETAILS,
    }
    definition = {"identity": IDENTITY, "components": [component]}
    probe.admin(ops.content.put(type="agents", name=AGENT, definition=definition))
    probe.admin(ops.members.put(user=MEMBER))
    probe.admin(
        ops.connections.create(
            name="check",
            key_hash=hash_key(probe.key),
            user=MEMBER,
            admin=True,
            assignment={"name": AGENT},
            capabilities=list(CAPABILITIES),
            tools=["*"],
            grants=[{"space": "own", "types": ["agents"], "actions": ["create"]}],
        )
    )


def bootstrap(probe: Probe) -> None:
    _require_role(probe.post("/v1/bootstrap", BOOTSTRAP))


def agent_context(probe: Probe) -> None:
    _require_component(probe.post("/v1/agent_context", CONTEXT))


def read_over_mcp(probe: Probe) -> None:
    _require_role(probe.tool("bootstrap", BOOTSTRAP))
    _require_component(probe.tool("agent_context", CONTEXT))


def write_over_mcp(probe: Probe) -> None:
    made = probe.tool("create_agent", {"name": "me/notes", "identity": IDENTITY})
    require(made.get("version") == 1, f"create_agent answered {made}.")


def sync(probe: Probe) -> None:
    listed = probe.post("/v1/sync", {})
    require(AGENT in (item["name"] for item in listed["items"]), "The Agent is not listed.")
    wanted = {"items": [{"type": "agents", "name": AGENT}]}
    [item] = probe.post("/v1/sync/definitions", wanted)["items"]
    require(item["definition"]["identity"] == IDENTITY, "The Agent came back changed.")


def save_custom_tool(probe: Probe) -> None:
    probe.admin(ops.hosts.update(allow=[_HOST]))
    probe.admin(ops.secrets.set(name="check", host=_HOST, value=secrets.token_hex()))
    definition = {"url": f"https://{_HOST}/", "headers": {"X-Check": "{{secret:check}}"}}
    probe.admin(ops.content.put(type="tools", name="check", definition=definition, exposed=True))


def custom_tool(probe: Probe) -> None:
    request = {"name": _custom_tool_name(probe), "arguments": {}}
    path = "/v1/custom_tools/call"
    _require_guarded(
        probe.send("POST", path, expect=[403, 502], key=probe.key, json=request).json()
    )


def custom_tool_over_mcp(probe: Probe) -> None:
    _require_guarded(probe.tool(_custom_tool_name(probe), {}))


def count(probe: Probe) -> None:
    deadline = time.monotonic() + probe.wait_seconds
    while not probe.admin(ops.usage.get(type="agents", name=AGENT))["loads"]:
        if time.monotonic() >= deadline:
            probe.request_id = ""  # the request that read the count is not at fault
            raise Fault(
                f"No call was counted within {probe.wait_seconds:g} seconds.",
                "The function fails, or the subscription filter on the other functions' log group "
                "is missing. If its log is empty, look at the filter, or pass a longer --wait.",
            )
        time.sleep(0.5)


def _require_role(answer: Json) -> None:
    require(answer["agent"]["behavior"]["identity"] == IDENTITY, "The role came back changed.")


def _require_component(answer: Json) -> None:
    texts = [each["instructions"] for each in answer.get("components", ())]
    require(texts == [DETAILS], "agent_context did not give the component.")


def _custom_tool_name(probe: Probe) -> str:
    return str(probe.admin(ops.content.list(type="tools"))["items"][0]["mcp_name"])


def _require_guarded(answer: Json) -> None:
    said = answer["error"]["message"]
    require(said.startswith("localhost"), f"The tool stopped before its address was tried. {said}")
