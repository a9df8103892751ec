"""Runs a case by asking an OpenAI-compatible endpoint directly. The model has no tools."""

import json
import os
import time
from urllib.parse import urlsplit

from apistash_cli.evals import wording
from apistash_cli.evals.cases import Case
from apistash_cli.evals.project import Project
from apistash_cli.evals.runner import Attempt, Given, NoScore, Unreachable
from apistash_cli.evals.subject import Version
from apistash_cli.remote import http
from apistash_cli.system.failure import Failure

# A vendor's own variable is not read, or its key would go to whichever address was typed.
KEY_VARIABLE = "APISTASH_MODEL_KEY"
_PATH = "/chat/completions"


class Endpoint:
    has_tools = False

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable:
            raise Failure("--model-url must be an address, such as http://localhost:8080/v1.")
        if "@" in parts.netloc:
            raise Failure(f"--model-url must hold no login. Put a key in {KEY_VARIABLE}.")
        path = (parts.path.rstrip("/") or "/v1").removesuffix(_PATH) + _PATH
        self.id, self.title = parts._replace(path=path).geturl(), parts.netloc
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self.secrets = [self._key, *(each.partition("=")[2] for each in parts.query.split("&"))]

    def given(self, case: Case, version: Version | None) -> Given:
        parts = [wording.prompt_of(case, version)]
        for path, file in case.files.items():
            if (text := wording.text_in(file)) is None:
                raise Failure(f"The case '{case.name}' needs --client, since {path} is no text.")
            parts.append(f'<file path="{path}">\n{text}\n</file>')
        system = wording.all_at_once(version) if version else ""
        return Given("\n\n".join(parts), case.files, system)

    def would_run(self, cases: list[Case], versions: list[Version]) -> list[str]:
        return []

    def run(self, given: Given, project: Project, model: str) -> Attempt:
        system = [{"role": "system", "content": given.system}] if given.system else []
        messages = [*system, {"role": "user", "content": given.prompt}]
        reply = self._send({"model": model, "messages": messages, "stream": False}, project.seconds)
        if reply.status != 200:
            raise self._refusal(reply)
        try:
            body = json.loads(reply.body)
            choice, used = body["choices"][0], body.get("usage") or {}
            answer = choice["message"].get("content") or ""
            if not isinstance(answer, str):
                answer = "".join(part.get("text", "") for part in answer)
            tokens = int(used.get("prompt_tokens") or 0) + int(used.get("completion_tokens") or 0)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cause = f"{self.title} answered with no chat completion"
            raise NoScore(cause, may_pass=True) from None
        if choice.get("finish_reason") == "error":  # a gateway's way to say that its model failed
            raise NoScore(f"{self.title} broke off its answer", may_pass=True)
        return Attempt(answer, tokens=tokens, model=model)

    def _send(self, request: object, seconds: float) -> http.Reply:
        headers = {"content-type": "application/json"}
        headers |= {"authorization": f"Bearer {self._key}"} if self._key else {}
        started = time.monotonic()
        try:
            return http.send(self.id, json.dumps(request).encode(), headers, seconds=seconds)
        except http.NoReply as failure:
            if time.monotonic() - started >= seconds:
                raise NoScore(f"{self.title} took over {seconds:g} seconds") from None
            raise Unreachable(f"{self.title} cannot be reached: {failure}", may_pass=True) from None

    def _refusal(self, reply: http.Reply) -> NoScore:
        said = f"{self.title} answered HTTP {reply.status}"
        if reply.status in (401, 403):  # such an answer often quotes a part of the key
            return Unreachable(f"{said}, so it wants a valid key in {KEY_VARIABLE}")
        if message := _message_in(reply.body):
            said += f" ({message})"
        if reply.status in (404, 405) or reply.status < 400:
            return Unreachable(f"{said}, so check --model, and that --model-url ends as in /v1")
        wait = reply.headers.get("retry-after", "")
        may_pass = reply.status in (408, 409, 429) or reply.status >= 500
        return NoScore(said, may_pass=may_pass, wait=int(wait[:9]) if wait.isdecimal() else None)


def _message_in(body: bytes) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
