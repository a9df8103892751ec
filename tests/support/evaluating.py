"""A scripted OpenAI-compatible endpoint on loopback, and cases to ask it."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stand_in import text_of

RULE = "Write all code in JavaScript."
JAVASCRIPT, PYTHON = "function add(a, b) { return a + b }", "def add(a, b): return a + b"
CHECKS = [{"contains": "function"}, {"not_contains": "def "}]


def obedient(request):
    return JAVASCRIPT if RULE in text_of(request) else PYTHON


def cases_file(folder, count=6, **fields):
    cases = [{"prompt": f"Do task {n}.", "checks": CHECKS} | fields for n in range(count)]
    (file := folder / "cases.yaml").write_text(json.dumps({"cases": cases}))
    return file


def rule_file(folder, text=RULE, name="language"):
    (folder / "rules").mkdir(parents=True, exist_ok=True)
    (file := folder / "rules" / f"{name}.md").write_text(text)
    return file


def report(*scores, answer="An answer.", **fields):
    """As the command sends one. Each score is a case's passes before and after, out of one run."""
    side = {"runs": 1, "answer": answer, "failed": [answer[:200]]}
    cases = [
        {"name": answer[:200], "before": side | {"passed": was}, "after": side | {"passed": now}}
        for was, now in scores or [(0, 1)]
    ]
    return {"runner": "a client", "cases": cases} | fields


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(request)
        self.server.keys.add(self.headers["authorization"])
        said = self.server.says(request) if self.path == "/v1/chat/completions" else 404
        if said is None:
            return
        status, body = 200, {"choices": [{"message": {"role": "assistant", "content": said}}]}
        words = len(text_of(request["messages"]).split())
        body["usage"] = {"prompt_tokens": words, "completion_tokens": 10}
        if isinstance(said, int):
            status, body = said, {"error": {"message": f"No, {self.headers['authorization']}"}}
        with suppress(OSError):
            self.send_response(status)
            self.send_header("retry-after", "0")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint(says=obedient):
    """`says` gives a request's answer, or an HTTP status, or None to drop the connection."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.says, server.asked, server.keys = says, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.options = ("--model-url", server.url, "--model", "scripted")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
