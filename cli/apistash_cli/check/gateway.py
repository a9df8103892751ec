"""The steps that show what the gateway, and whatever stands in front of it, lets through."""

import json

from apistash_cli.check.content import BOOTSTRAP
from apistash_cli.check.probe import Caveat, Probe, require

_LARGE_BYTES = 4_000_000


def health(probe: Probe) -> None:
    probe.send("GET", "/healthz")


def own_address(probe: Probe) -> None:
    site = f"/o/{probe.account}"
    issuer = probe.send("GET", f"/.well-known/oauth-authorization-server{site}").json()["issuer"]
    require(
        issuer == probe.url + site,
        f"The server takes its address to be {issuer.removesuffix(site)}, so sign-in would fail.",
        "A proxy or a CDN in front of the stack does not pass the Host header on.",
    )


def challenge(probe: Probe) -> None:
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers = probe.send("POST", f"/o/{probe.account}/mcp", expect=[401], json=ping).headers
    if "resource_metadata=" not in headers.get("www-authenticate", ""):
        fate = "renames" if "x-amzn-remapped-www-authenticate" in headers else "drops"
        raise Caveat(
            "An MCP client that does not look under /.well-known by itself cannot start a "
            "sign-in. Keys and `apistash login` are not affected.",
            f"The gateway, or a proxy in front of it, {fate} the header.",
        )


def compression(probe: Probe) -> None:
    if probe.rpc("tools/list").headers.get("content-encoding") != "gzip":
        raise Caveat(
            "A large reply came uncompressed, which costs more.",
            "A proxy in front of the stack drops Accept-Encoding, or unpacks replies.",
        )


def large_request(probe: Probe) -> None:
    body = json.dumps(BOOTSTRAP).ljust(_LARGE_BYTES).encode()
    kind = {"content-type": "application/octet-stream"}  # as the command sends a large Skill
    probe.send("POST", "/v1/bootstrap", key=probe.key, content=body, headers=kind)
