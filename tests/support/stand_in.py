"""A scripted model on loopback, to see what a real client sends one.

It speaks the streaming API of each client's vendor, and picks one by the request's path.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(call, id, said):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": said}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call, id, said):
    text = [{"type": "output_text", "text": said}]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    item = {"type": "message", "role": "assistant", "content": text}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{id}", "name": name}
        item |= {"arguments": json.dumps(call[1])} | ({"namespace": namespace} if namespace else {})
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]


def _chat(call, id, said):
    delta = {"role": "assistant", "content": said}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        wanted = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [wanted]}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "created": 1}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [chunk | {"model": "scripted", "choices": [choice], "usage": usage}]


def _gemini(call, id, said):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": said}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        request, path, server = json.loads(body), self.path.partition("?")[0], self.server
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        if isinstance(said := server.says(request), int):
            return self.send_error(said)
        call = None
        with server.lock:
            # A request with no tools is a client's own chore, such as making a title.
            if request.get("tools") or b'"additional_tools"' in body:
                call = next(server.script, None)
                server.turns.append(request)
                server.sizes.append(len(body))
            events = api(call, len(server.turns), said)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def text_of(request):
    """Every string in a request, joined, so that a test can search it without JSON's escapes."""
    if isinstance(request, dict):
        request = list(request.values())
    if isinstance(request, list):
        return "\n".join(map(text_of, request))
    return request if isinstance(request, str) else ""


@contextmanager
def model(*script, says=lambda request: "Done."):
    """The model calls each (tool, arguments) in turn, and ends its turn at None or at the end.

    `says` gives its last words for a request, or an HTTP status to refuse it with.
    `turns` holds the requests that it got, and `sizes` their bytes.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.turns, server.sizes = iter(script), [], []
        server.says = says
        server.lock, server.url = threading.Lock(), f"http://127.0.0.1:{server.server_port}"
        server.environment = {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": server.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "COPILOT_PROVIDER_BASE_URL": f"{server.url}/v1",
            "COPILOT_MODEL": "gpt-4.1",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
