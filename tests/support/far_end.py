"""A server on loopback, for Custom Tools and webhooks to call."""

import ssl
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import trustme

SECRET = 'tok/en+"Zq9 <x>&7f3a=='


@cache
def authority():
    ca = trustme.CA()
    return ca, ca.issue_cert("localhost")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.seen = SimpleNamespace(
            method=self.command, target=self.path, headers=self.headers, body=body
        )
        self.server.seen.append(self.seen)
        with suppress(OSError):
            self.server.respond(self)

    do_POST = do_PUT = do_DELETE = do_GET

    def reply(self, status=200, body=b"{}", **headers):
        self.send_response(status)
        usual = {"content_type": "application/json", "content_length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def far_end(folder=None):
    """Yields a server with `host`, the requests `seen`, and a `respond` to replace.

    Given a folder, it speaks HTTPS, and has its `ca_file` there.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.host = f"localhost:{server.server_port}"
        server.seen, server.respond = [], lambda handler: handler.reply()
        if folder:
            ca, certificate = authority()
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.ca_file = folder / "ca.pem"
            ca.cert_pem.write_to_path(server.ca_file)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
