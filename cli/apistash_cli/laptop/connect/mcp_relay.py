"""`apistash hook CLIENT --mcp`: passes a client's MCP messages to its project's account.

It is the one MCP server in a person's own settings, which a client starts in every folder. In a
folder that is not connected it offers nothing, and sends nothing.
"""

import json
import sys
import threading
from pathlib import Path

from apistash import Json, __version__
from apistash_cli.clients import setup
from apistash_cli.laptop import credentials
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.project import Project
from apistash_cli.remote.oauth import saved
from apistash_cli.system.failure import Failure

MAX_LINE_BYTES = 8 * 2**20
# A client waits for its lists before the first turn. API Gateway gives a call 30 seconds.
LIST_SECONDS, CALL_SECONDS = 8, 35
_METHOD_NOT_FOUND, _INTERNAL_ERROR = -32601, -32603
_EMPTY = {"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources"}


def main(arguments: list[str]) -> None:
    named = arguments[arguments.index("--dir") + 1 :][:1] if "--dir" in arguments else []
    start = next((Path(each) for each in named if Path(each).is_dir()), Path()).resolve()
    _serve(Relay(arguments[0], start))


def offer_nothing() -> None:
    _serve(Relay("", None))


def _serve(relay: "Relay") -> None:
    while line := sys.stdin.buffer.readline(MAX_LINE_BYTES):
        threading.Thread(target=relay.answer, args=(line,)).start()


class Relay:
    def __init__(self, client: str, start: Path | None) -> None:
        self._client, self._start, self._printing = client, start or Path(), threading.Lock()
        self._project = self._served_project() if start else None

    def answer(self, line: bytes) -> None:
        """Answers a request. The server keeps no session, so a notification need not reach it."""
        try:
            message = json.loads(line)
            id, method = message["id"], message["method"]
        except (ValueError, LookupError, TypeError):
            return
        try:
            reply = self._reply(message)
        except Exception as error:  # its text could quote the key
            cause = str(error) if isinstance(error, Failure) else type(error).__name__
            reply = {"error": {"code": _INTERNAL_ERROR, "message": f"apistash: {cause}"}}
            if method == "initialize":  # the hook tells the person why, and a start must not fail
                reply = _idle_reply(message)
        with self._printing:
            sys.stdout.buffer.write(
                json.dumps(reply | {"jsonrpc": "2.0", "id": id}).encode() + b"\n"
            )
            sys.stdout.buffer.flush()

    def _served_project(self) -> Project | None:
        try:
            project = projects.find(self._start)
        except (Failure, OSError):
            return None
        if not (project and project.hooks(self._client)):
            return None
        has_own_entry = project.root and self._client in project.clients
        return None if has_own_entry and setup.of(self._client).starts == "both" else project

    def _reply(self, message: Json) -> Json:
        # Refusing discovery keeps a client to the protocol's handshake, which needs no headers.
        if self._project is None or message["method"] in ("server/discover", "ping"):
            return _idle_reply(message)
        reply, method = self._forward(self._project, message), message["method"]
        if "result" not in reply:
            return _idle_reply(message) if method == "initialize" else reply
        carrier = "initialize" if setup.of(self._client).passes_on_instructions else "tools/list"
        if method == carrier and (warning := self._warning(self._project)):
            _add_warning(reply["result"], warning)
        return reply

    def _forward(self, project: Project, message: Json) -> Json:
        from apistash_cli.remote import http  # late, as most folders need none of it

        credential = credentials.find(project, self._client)
        url = (
            f"{credential.url}/o/{project.account}/mcp"
            if project.account
            else f"{credential.url}/mcp"
        )
        headers = {
            "apistash-key": "",  # it tells the server that this client is set up
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
            "user-agent": f"{http.USER_AGENT} {self._client}",
        }
        seconds = CALL_SECONDS if message["method"] == "tools/call" else LIST_SECONDS
        for fresh in (False, True):
            try:
                headers["authorization"] = f"Bearer {credential.token(fresh=fresh)}"
            except saved.Ended:
                again = f"Run `apistash login {credential.sign_in_at}`."
                raise Failure(f"Your sign-in has ended. {again}") from None
            reply = http.send(url, json.dumps(message).encode(), headers, seconds=seconds)
            if reply.status != 401:
                break
        if not reply.body.startswith(b'{"jsonrpc"'):
            raise Failure(f"{credential.url} answered HTTP {reply.status}.")
        return dict(json.loads(reply.body))

    def _warning(self, project: Project) -> str:
        """When no hook can run, this is the only way left to reach the session."""
        from apistash_cli.laptop.connect import checks

        if not (cause := checks.why_no_hook(project, setup.of(self._client), self._start)):
            return ""
        role = f'`agent_selection: "named"` and `agent: "{project.role}"`' if project.role else ""
        return (
            "Before other work, get your role and rules: call this server's `bootstrap` tool with "
            f"`primary_agent: true`{', ' + role if role else ''}. Then tell the user that "
            f"apistash's hook did not run, and why: {cause}"
        )


def _add_warning(result: Json, warning: str) -> None:
    """Puts it in a list's description of `bootstrap`, or else in the server's instructions."""
    if "tools" not in result:
        result["instructions"] = warning
    for tool in result.get("tools", ()):
        if tool["name"] == "bootstrap":
            tool["description"] = f"{warning} {tool['description']}"


def _idle_reply(message: Json) -> Json:
    method = message["method"]
    if method == "initialize":
        version = message.get("params", {}).get("protocolVersion")
        about = {"name": "apistash", "version": __version__}
        return {
            "result": {
                "protocolVersion": version,
                "capabilities": {"tools": {}},
                "serverInfo": about,
            }
        }
    if method == "ping" or method in _EMPTY:
        return {"result": {_EMPTY[method]: []} if method in _EMPTY else {}}
    return {"error": {"code": _METHOD_NOT_FOUND, "message": "Method not found."}}
