"""What real clients and browsers send to /mcp, and what is spent on a request with no key."""

import json
import sys
import tracemalloc
from types import SimpleNamespace

import pytest

from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.space import Space
from tests.support.world import MODERN, World, refused

ORIGIN = "https://app.example"


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_geminis_scheduling_hint_is_dropped(world, era):
    plain = world.tool("assigned", "bootstrap", era, primary_agent=True)
    hinted = {"primary_agent": True, "wait_for_previous": False}
    assert world.tool("assigned", "bootstrap", era, **hinted) == plain
    with refused("invalid_params"):
        world.tool("assigned", "bootstrap", era, primary_agent=True, wait_for_previous="yes")
    with refused("invalid_params"):
        world.tool("assigned", "bootstrap", "rest", **hinted)


@pytest.mark.parametrize("declared", [True, False])
def test_a_custom_tool_gets_the_hint_only_if_it_declares_it(world, declared):
    schema = {
        "properties": {"wait_for_previous": {"type": "boolean"}},
        "required": ["wait_for_previous"],
    }
    world.put("a", type="tools", url="https://localhost/", input_schema=schema if declared else {})
    name = mcp_name(Space.labelled("organization"), "a")
    # Its arguments were accepted, and it stops at the host that is not allowed.
    with refused("permission_denied"):
        world.tool(world.author(), name, wait_for_previous=True)


def test_an_allowed_origin_gets_through_a_browsers_checks():
    world = World.with_examples(AllowedOrigins=ORIGIN)
    asks = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization,mcp-method",
    }
    preflight = world.http.options("/mcp", headers={"origin": ORIGIN} | asks)
    assert preflight.status_code == 204
    assert preflight.headers["access-control-allow-headers"] == "authorization,mcp-method"
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    replies = [world.post("/mcp", key, ping, {"origin": ORIGIN}) for key in ("assigned", "wrong")]
    assert [reply.status_code for reply in replies] == [200, 401]
    assert {r.headers["access-control-allow-origin"] for r in (preflight, *replies)} == {ORIGIN}
    other = world.http.options("/mcp", headers={"origin": "https://other.example"} | asks)
    assert (other.status_code, other.headers.get("access-control-allow-origin")) == (403, None)


def test_an_unreadable_id_is_left_out_in_the_modern_era_and_null_before(world):
    assert world.post("/mcp", "assigned", b"{").json()["id"] is None
    modern = world.post("/mcp", "assigned", b"{", {"mcp-protocol-version": MODERN}).json()
    assert modern.keys() == {"jsonrpc", "error"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    "path", ["/mcp", "/v1/bootstrap", "/v1/admin/whoami", "/v1/custom_tools/call"]
)
def test_a_large_body_is_parsed_only_for_a_working_key(world, path):
    body = json.dumps([[]] * 150_000).encode()

    def cost(key):
        world.post(path, key, b"{}")
        tracemalloc.start()
        try:
            return world.post(path, key, body).status_code, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (refusal, without), (answer, with_key) = cost("wrong"), cost("assigned")
    assert (refusal, answer) == (401, 400)
    assert without < with_key / 2


def test_a_log_that_cannot_be_written_fails_no_call(world, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    expected = world.bootstrap("assigned")
    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=full, flush=lambda: None))
    assert world.bootstrap("assigned") == expected


def test_the_log_names_no_connection_for_a_key_that_was_revoked(world, logs):
    world.bootstrap("assigned")
    assert '"connection":"assigned"' in logs()
    world.admin("connections/revoke", name="assigned")
    logs()
    with refused("unauthenticated"):
        world.bootstrap("assigned")
    assert "assigned" not in logs()


@pytest.mark.parametrize("unset", ["", "${APISTASH_KEY}"])
def test_a_key_in_its_own_header_comes_first_and_an_unset_one_is_no_key(world, unset):
    def create(name, who, key):
        arguments = {"name": f"me/{name}", "template": "Go."}
        call = {"name": "create_prompt", "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        return world.post("/o/example/mcp", who, body, {"apistash-key": key})

    writer = world.key(world.author("own"))
    assert not create("a", "aps_wrong", writer).json()["result"].get("isError")
    assert not create("b", writer, unset).json()["result"].get("isError")
    assert create("c", writer, "aps_wrong").status_code == 401
    challenge = create("d", "", unset).headers["www-authenticate"]
    assert challenge.startswith("Bearer resource_metadata=")
