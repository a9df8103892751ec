"""Every sample event gives the outcome that its name promises."""

import json
from pathlib import Path

import pytest

from apistash_cli.local import gateway, template

EVENTS = Path(__file__).parents[1] / "events"
OUTCOMES = {
    "agent-context": (200, "three releases"),
    "agent-context-capability-denied": (403, "capability_denied"),
    "agent-context-invalid-params": (400, "invalid_params"),
    "agent-context-unavailable": (404, "agent_context_unavailable"),
    "auth-metadata": (200, "https://api.example.com/o/acme/token"),
    "bootstrap-assigned": (200, "connection_assignment"),
    "bootstrap-assignment-unavailable": (200, "assignment_unavailable"),
    "bootstrap-capability-denied": (403, "capability_denied"),
    "bootstrap-disabled": (200, "agents_capability_not_granted"),
    "bootstrap-hidden-agent": (404, "method_not_found"),
    "bootstrap-invalid-params": (400, "invalid_params"),
    "bootstrap-named": (200, '"selection_source":"explicit"'),
    "bootstrap-none": (200, "not_selected"),
    "bootstrap-self": (200, "self_selection"),
    "bootstrap-unassigned": (200, "unassigned"),
    "bootstrap-unauthenticated": (401, "unauthenticated"),
    "custom-tool-not-offered": (404, "method_not_found"),
    "dashboard-sign-in": (200, 'type="password"'),
    "installer-script": (200, "server='https://api.example.com'"),
    "manage-list-connections": (200, "helpdesk"),
    "manage-permission-denied": (403, "permission_denied"),
    "manage-version-conflict": (409, "version_conflict"),
    "mcp-agent-context": (200, "three releases"),
    "mcp-agent-context-unavailable": (200, '"isError":true'),
    "mcp-bootstrap": (200, "connection_assignment"),
    "mcp-create-agent": (200, '"structuredContent":{"name":"me/notes","version":1}'),
    "mcp-healthz": (200, "ok"),
    "mcp-legacy-initialize": (200, "serverInfo"),
    "mcp-legacy-tools-list": (200, "inputSchema"),
    "mcp-parse-error": (400, "-32700"),
    "mcp-unauthenticated": (401, "unauthenticated"),
    "sync": (200, "engineering/backend-engineer"),
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if "mcp-bootstrap" in n else pytest.mark.thorough) for n in OUTCOMES],
)
def test_an_event_has_its_outcome(cli, name):
    response = cli("invoke", EVENTS / f"{name}.json", "--json").json
    assert response["statusCode"] == OUTCOMES[name][0]
    assert OUTCOMES[name][1] in response["body"]


def test_every_event_is_run_and_every_function_with_a_route_has_one():
    events = {path.stem: json.loads(path.read_text()) for path in EVENTS.glob("*.json")}
    assert events.keys() == OUTCOMES.keys()
    routed = {route.function for route in template.routes()}
    assert set(map(gateway.function_for, events.values())) == routed


@pytest.mark.parametrize("content", ["{", "[]", '{"rawPath": "/mcp"}'])
def test_what_is_no_event_is_named(cli, tmp_path, content):
    (file := tmp_path / "event.json").write_text(content)
    assert "event.json" in cli("invoke", file, code=1).err
