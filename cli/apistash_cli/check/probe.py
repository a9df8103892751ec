"""Sends the check's requests, and works out what a wrong answer means."""

import html
import json
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import httpx

from apistash import Json
from apistash.models.keys import new_key
from apistash.operations import AdminRequest

_CRASHED = (
    "The function crashed or could not start, or the gateway may not invoke it. An import error "
    "in its log means a faulty build: run `sam build` without --cached, and deploy again."
)
_SLOW = "The function ran out of time, or Lambda's quota of concurrent executions is used up."
# By the status of an answer that no function of ours gave.
_GATEWAY_CAUSES = {
    404: "The gateway has no such route. The stack may be older than this command, or your "
    "domain may be mapped with a base path.",
    429: "The gateway is throttling. Raise the stack's RequestsPerSecond.",
    500: _CRASHED,
    502: _CRASHED,
    503: _SLOW,
    504: _SLOW,
}
_IN_FRONT = "A proxy or a firewall in front of the stack answered in its place."
_FAILED_INSIDE = (
    "The function started and then failed. Its role may lack a permission, or something that it "
    "uses may be missing. The `error` field of its log line says which."
)
UNEXPECTED = "The server and this command may differ in version, or a proxy may alter requests."


@dataclass
class Fault(Exception):
    """A step went wrong. With no `function`, the step's own is at fault."""

    problem: str
    cause: str = UNEXPECTED
    function: str = ""


class Caveat(Fault):
    """Something is amiss, but the deployment works."""


def require(is_true: object, problem: str, cause: str = UNEXPECTED) -> None:
    if not is_true:
        raise Fault(problem, cause)


@dataclass
class Probe:
    """What each step is given. Its client keeps cookies, as a browser does."""

    http: httpx.Client
    url: str
    operator_key: str = field(repr=False)
    account: str
    wait_seconds: float
    # The key of a Connection that may do everything in the account.
    key: str = field(default_factory=new_key, repr=False)
    # The ID of the last request, by which the log is searched.
    request_id: str = ""

    def send(
        self,
        method: str,
        path: str,
        *,
        expect: Container[int] = (200,),
        key: str = "",
        **options: Any,
    ) -> httpx.Response:
        """Raises `Fault` unless a function answers with the expected status."""
        # A query can hold a code, so no message repeats it.
        asked, self.request_id = f"{method} {httpx.URL(path).path}", ""
        bearer = {"authorization": f"Bearer {key}"} if key else {}
        try:
            answer = self.http.request(
                method, path, headers=bearer | options.pop("headers", {}), **options
            )
        except httpx.HTTPError as error:
            cause = "The network or a proxy broke the connection, or the server has stopped."
            raise Fault(f"{asked} got no answer ({type(error).__name__}).", cause) from None
        self.request_id = answer.headers.get("x-request-id") or answer.headers.get(
            "apigw-requestid", ""
        )
        if answer.status_code not in expect or "x-request-id" not in answer.headers:
            problem = f"{asked} answered HTTP {answer.status_code}. {_message_of(answer)}"
            raise Fault(problem.strip(), _cause_of(answer))
        return answer

    def post(self, path: str, body: object) -> Json:
        """Calls an endpoint with the Connection's key."""
        return dict(self.send("POST", path, key=self.key, json=body).json())

    def operate(self, request: AdminRequest[Any]) -> Json:
        """Calls the admin API as the operator. A failure is `manage`'s, whichever step asks."""
        try:
            path = f"/v1/admin/{request.operation}"
            return dict(self.send("POST", path, key=self.operator_key, json=request.fields).json())
        except Fault as fault:
            raise Fault(fault.problem, fault.cause, "manage") from None

    def admin(self, request: AdminRequest[Any]) -> Json:
        return self.operate(request.but(account=self.account))

    def rpc(self, method: str, /, **params: object) -> httpx.Response:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = self.send("POST", "/mcp", key=self.key, json=message)
        if error := answer.json().get("error"):
            raise _refusal(method, error["data"]["code"], error["message"])
        return answer

    def tool(self, name: str, arguments: object) -> Json:
        """Calls a tool over MCP. Returns its result, or its refusal under `error`."""
        result = self.rpc("tools/call", name=name, arguments=arguments).json()["result"]
        found = dict(json.loads(result["content"][0]["text"]))
        if result.get("isError") and found["error"]["code"] == "internal_error":
            raise _refusal(name, **found["error"])
        return found

    def press(self, page: httpx.Response, button: str) -> httpx.Response:
        """Sends the form of a page that does this, and returns the redirect that follows."""
        form = next(each for each in page.text.split("<form")[1:] if f'value="{button}"' in each)
        form = form.partition("</form>")[0]
        address = page.url.join(
            html.unescape("".join(re.findall(r'^[^>]* action="([^"]*)"', form)))
        )
        hidden = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', form)
        fields = {name: html.unescape(value) for name, value in hidden} | {"do": button}
        return self.send("POST", str(address), expect=[303], data=fields)


def _refusal(asked: str, code: str, message: str, **_: object) -> Fault:
    cause = _FAILED_INSIDE if code == "internal_error" else UNEXPECTED
    return Fault(f"{asked} over MCP failed. {message}", cause)


def _cause_of(answer: httpx.Response) -> str:
    if "x-request-id" not in answer.headers:
        return _GATEWAY_CAUSES.get(answer.status_code, _IN_FRONT)
    return _FAILED_INSIDE if answer.status_code == 500 else UNEXPECTED


def _message_of(answer: httpx.Response) -> str:
    try:
        return str(answer.json()["error"]["message"])[:300]
    except (ValueError, KeyError, TypeError):
        return ""
