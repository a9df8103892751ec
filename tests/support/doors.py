"""Each way into a deployment: MCP in both eras, /v1 and the admin API."""

import base64
import json
from contextlib import contextmanager

from apistash.models.keys import hash_key, new_key
from apistash.operations import ops
from apistash_cli.files.apply import Run
from apistash_cli.files.workspace.planner import plan
from apistash_cli.files.workspace.reader import read_workspace

MODERN = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
EVERYTHING = ["agents", "prompts", "resources", "tools"]
ALL_ACTIONS = ["create", "update", "delete"]
# Written out, not imported, so that a change to the product's own map fails the tests.
STATUS = {
    "invalid_params": 400,
    "unauthenticated": 401,
    "capability_denied": 403,
    "permission_denied": 403,
    "needs_browser": 403,
    "method_not_found": 404,
    "agent_context_unavailable": 404,
    "not_found": 404,
    "already_exists": 409,
    "version_conflict": 409,
    "capacity_exceeded": 409,
    "not_empty": 409,
    "restore_unfinished": 409,
    "later_format": 409,
    "command_too_old": 409,
    "limit_exceeded": 413,
    "rate_limited": 429,
    "internal_error": 500,
    "upstream_error": 502,
}


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.error, self.code = error, error["code"]


@contextmanager
def refused(code):
    """Like pytest.raises, for one error code. Yields a dict that then holds the error."""
    error = {}
    try:
        yield error
    except Refused as refusal:
        assert refusal.code == code, refusal.error  # noqa: PT017
        error.update(refusal.error)
    else:
        raise AssertionError(f"expected {code}, and nothing was refused")


class Doors:
    """A subclass has `http`, `dynamodb`, `tables`, `operator_key`, `keys` and `api(key)`."""

    def key(self, who):
        """A Connection's key by its name; the operator's for None; else `who` is a key itself."""
        return self.operator_key if who is None else self.keys.get(who, who)

    def apply(self, path, *, prune=False, key=None):
        run = Run(self.api(key))
        run.carry_out(plan(run.api, read_workspace(path), prune=prune))
        self.keys.update(run.keys)
        return run.done

    def items(self):
        """Every stored item, as (table, item)."""
        scan = self.dynamodb.get_paginator("scan")
        return [
            (table, item)
            for table in self.tables
            for page in scan.paginate(TableName=table)
            for item in page["Items"]
        ]

    # The doors

    def post(self, path, who, body, headers=()):
        headers = {
            "authorization": f"Bearer {self.key(who)}",
            "content-type": "application/json",
        } | dict(headers)
        content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        return self.http.post(path, content=content, headers=headers)

    def admin(self, operation, /, by=None, **request):
        """Calls the admin API, on the account `example` unless told otherwise (None for none)."""
        request = {"account": "example"} | request
        if request["account"] is None:
            del request["account"]
        return _from_rest(self.post(f"/v1/admin/{operation}", by, request))

    def rpc(self, who, method, params=None, era="modern"):
        """The HTTP response to one MCP request."""
        params, headers = dict(params or {}), {}
        if era == "modern":
            params["_meta"] = META
            headers = {"mcp-protocol-version": MODERN, "mcp-method": method}
            if isinstance(name := params.get("name", params.get("uri")), str):
                headers["mcp-name"] = f"=?base64?{base64.b64encode(name.encode()).decode()}?="
        return self.post(
            "/mcp", who, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers
        )

    def mcp(self, who, method, era="modern", /, **params):
        answer = self.rpc(who, method, params, era).json()
        if "error" in answer:
            raise Refused(answer["error"]["data"] | {"message": answer["error"]["message"]})
        return answer["result"]

    def tool(self, who, tool, /, door="modern", **arguments):
        """A tool's result, through the door `modern`, `legacy` or `rest`."""
        if door == "rest":
            own_route = tool in ("bootstrap", "agent_context")
            return _from_rest(
                self.post(f"/v1/{'' if own_route else 'tools/'}{tool}", who, arguments)
            )
        result = self.mcp(who, "tools/call", door, name=tool, arguments=arguments)
        if result.get("isError"):
            raise Refused(json.loads(result["content"][0]["text"])["error"])
        return result["structuredContent"]

    # Shorthands

    def bootstrap(self, who, agent=None, **more):
        named = {"primary_agent": False, "agent_selection": "named", "agent": agent}
        return self.tool(who, "bootstrap", **(named if agent else {"primary_agent": True}) | more)

    def catalog(self, who):
        return [entry["name"] for entry in self.bootstrap(who)["agent_catalog"]["agents"]]

    def put(
        self, name, /, space=None, type="agents", account="example", exposed=None, **definition
    ):
        if type == "agents":
            definition.setdefault("identity", f"You are {name}.")
        optional = {k: v for k, v in {"space": space, "exposed": exposed}.items() if v is not None}
        return self.admin(
            "content/put", account=account, type=type, name=name, definition=definition, **optional
        )

    def connect(self, name, /, **settings):
        self.keys[name] = new_key()
        self.admin("connections/create", name=name, key_hash=hash_key(self.keys[name]), **settings)
        return name

    def author(self, *spaces, name="writer", types=EVERYTHING, actions=ALL_ACTIONS, **settings):
        """A Connection of dev@example.com with every tool and capability, granted these spaces."""
        grants = [{"space": space, "types": types, "actions": actions} for space in spaces]
        usual = {
            "user": "dev@example.com",
            "teams": ["engineering"],
            "capabilities": EVERYTHING,
            "tools": ["*"],
        }
        return self.connect(name, grants=grants, **usual | settings)

    def audit(self, account="example"):
        return list(self.api().pages(ops.audit.list(account=account)))


def _from_rest(response):
    if response.status_code != 200:
        error = response.json()["error"]
        assert response.status_code == STATUS[error["code"]], error
        raise Refused(error)
    return response.json()
