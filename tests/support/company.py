"""A company whose provider has one of the real shapes, played on loopback under its real name."""

import socket
import ssl
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from tests.support.far_end import authority
from tests.support.provider import Provider, running
from tests.support.provider_shapes import ANN
from tests.support.signing_in import Browser, Client, query_of


class Company(Provider):
    def __init__(self, world, shape):
        host = urlsplit(shape.issuer).hostname
        super().__init__(f"https://{host}", shape.issuer)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority()[0].issue_cert(host).configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.world, self.shape, self.host = world, shape, host
        self.metadata["scopes_supported"] = shape.scopes
        self.refused_scopes, self.offline = shape.refused_scopes, shape.offline
        self.rotates = shape.rotates
        self.put_in("Web")

    def set_up(self, named=None, **settings):
        """Follows the recipe. By default, groups are named as the provider's tokens do."""
        for team in ("web", "data"):
            self.world.admin("teams/put", name=team)
        groups = {(named or self.shape.group)(name): name.lower() for name in ("Web", "Data")}
        usual = {"domains": ["acme.example"], "groups": groups if self.shape.groups_claim else {}}
        self.configure(self.world, **usual | self.shape.settings | settings)

    def put_in(self, *groups):
        """Changes Ann's groups at the provider, and nowhere else."""
        shape = self.shape
        said = {"email": None, "email_verified": None} | shape.claims
        if shape.groups_claim:
            said[shape.groups_claim] = [shape.group(name) for name in groups] or None
        self.user_info = {k: said[k] for k in ("sub", "email", *shape.thin) if said[k] is not None}
        self.changed = said | dict.fromkeys(shape.thin)

    def visit(self, browser):
        """Ann signs in, and her browser follows each redirect. Returns the last response."""
        page = browser.http.get(f"{browser.path}/login")
        while (address := page.headers.get("location", "")).startswith(self.base):
            asked = query_of(address)
            refusal = urlencode({"error": "invalid_scope", "state": asked["state"]})
            back = f"{asked['redirect_uri']}?{refusal}"
            page = browser.http.get(
                back if self.refuses(asked) else self.answer(address, **self.changed)
            )
        return page

    def laptop(self):
        page = self.visit(browser := Browser(self.world))
        assert page.status_code == 303, page.text
        return Client(browser, "apistash").sign_in()

    def teams(self):
        return self.world.admin("members/get", user=ANN)["teams"]


@contextmanager
def company_of(world, shape, folder, monkeypatch):
    """While it lasts, the provider's name and port 443 lead to this mock, and no name leads out."""
    authority()[0].cert_pem.write_to_path(folder / "ca.pem")
    world.stack.allow_loopback_tools(folder / "ca.pem")
    look_up = socket.getaddrinfo
    with running(Company(world, shape)) as company:

        def only_here(host, port, *args, **named):
            assert host in (company.host, "127.0.0.1"), host
            port = company.server_port if port == 443 else port
            return look_up("127.0.0.1", port, *args, **named)

        monkeypatch.setattr(socket, "getaddrinfo", only_here)
        yield company
