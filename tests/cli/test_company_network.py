"""The command behind a company's certificate authority and proxies."""

import os
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import trustme

from apistash_cli.remote import http
from tests.support.command import APISTASH

# On loopback, but not by a name for which the command leaves proxies out.
HOST = "127.0.0.2"
REFUSAL = b'{"error": {"code": "not_found", "message": "The server was reached."}}'


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(307 if self.path == "/moved" else 404)
        self.send_header("location", "/elsewhere")
        self.send_header("content-length", str(len(REFUSAL)))
        self.end_headers()
        self.wfile.write(REFUSAL)

    def do_CONNECT(self):
        self.server.tunnels.append(self.path)
        with socket.create_connection((HOST, int(self.path.split(":")[1]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            with suppress(OSError):
                while data := (end := select.select(other, [], [])[0][0]).recv(65_536):
                    other[end].sendall(data)

    def log_message(self, *_):
        pass


@contextmanager
def running(context=None):
    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.tunnels, server.block_on_close = [], False
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(file := tmp_path_factory.mktemp("ca") / "ca.pem")
    with running(context) as server:
        yield SimpleNamespace(url=f"https://{HOST}:{server.server_port}", ca=str(file))


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT"):
            monkeypatch.delenv(name)


@pytest.fixture
def said(cli, company):
    """What a command of the API's client, and one of the hook's client, print."""

    def both(url=company.url, **settings):
        commands = ["whoami"], ["login", f"{url}/o/example", "--no-browser"]
        return [cli(*each, code=1, APISTASH_URL=url, **settings).err for each in commands]

    return both


def reached(messages):
    return "server was reached" in messages[0] and "does not answer as" in messages[1]


def test_an_untrusted_certificate_is_named_with_the_way_to_trust_it(said, company):
    for message in said():
        assert f"certificate of {HOST} is not trusted" in message
        assert "SSL_CERT_FILE" in message
    assert reached(said(SSL_CERT_FILE=company.ca))


def test_a_wrong_ssl_cert_file_is_named(said):
    assert all("SSL_CERT_FILE names /no/such" in each for each in said(SSL_CERT_FILE="/no/such"))


@pytest.mark.external
def test_an_authority_in_the_systems_store_is_trusted(company):
    store = os.path.realpath("/etc/ssl/certs/ca-certificates.crt")
    script = f'mount --bind "$0" {store} && exec "$@"'
    in_private = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, company.ca]
    settings = os.environ | {"APISTASH_URL": company.url, "APISTASH_KEY": "aps_none"}

    def whoami(*before):
        command = [*before, *APISTASH, "whoami"]
        return subprocess.run(command, env=settings, capture_output=True, text=True).stderr

    assert "server was reached" in whoami(*in_private)
    assert "is not trusted" in whoami()


@pytest.mark.parametrize(
    "settings",
    [{"ALL_PROXY": "socks5://127.0.0.1:1"}, {"NO_PROXY": "fd00::/8"}, {"HTTPS_PROXY": "http://["}],
)
def test_an_unusual_proxy_setting_stops_nothing(said, company, settings):
    assert reached(said(SSL_CERT_FILE=company.ca, **settings))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"ALL_PROXY": "socks5://ann:hunter2@127.0.0.1:1"}, "ALL_PROXY was not used"),
        ({"HTTPS_PROXY": "http://ann:hunter2@127.0.0.1:1"}, "the proxy in HTTPS_PROXY"),
    ],
)
def test_a_failure_names_the_proxys_variable_and_not_its_password(said, settings, named):
    for message in said(f"https://{HOST}:1", **settings):
        assert named in message
        assert "hunter2" not in message


def test_both_clients_go_by_the_proxy_unless_no_proxy_names_the_host(said, company):
    with running() as proxy:
        settings = {"SSL_CERT_FILE": company.ca, "HTTPS_PROXY": f"{HOST}:{proxy.server_port}"}
        assert reached(said(**settings, NO_PROXY=f"fd00::/8,{HOST}"))
        assert proxy.tunnels == []
        assert reached(said(**settings))
        assert len(proxy.tunnels) == 2


def test_a_redirect_is_not_followed():
    with running() as server:
        assert http.send(f"http://{HOST}:{server.server_port}/moved", b"", seconds=9).status == 307
