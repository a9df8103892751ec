"""How every request leaves this machine: by which proxy, trusting whom, and why it failed.

The hook loads this module, so it starts with the standard library alone.
"""

import os
import socket
import ssl
import urllib.error
import urllib.request
import zlib
from collections.abc import Iterator, Mapping
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import urlsplit

from apistash import __version__
from apistash_cli.system.failure import Failure

USER_AGENT = f"apistash/{__version__}"


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # with names in lower case
    body: bytes


class NoReply(Failure):
    """The request got no HTTP answer. The message says why, and never quotes the request."""


def send(
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    seconds: float,
    most_bytes: int = 8 * 2**20,
) -> Reply:
    """Sends one POST, or a GET if there is no body, and returns the reply whatever its status.

    It follows no redirect, which would take a key to another address. `seconds` bounds each wait
    on the socket, and not the whole. A longer body than `most_bytes` is cut there.
    """
    sent = {"user-agent": USER_AGENT, "accept-encoding": "gzip", **(headers or {})}
    scheme, proxy = urlsplit(url).scheme, proxy_for(url)
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({scheme: proxy} if proxy else {}))
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if scheme == "https":
        opener.add_handler(urllib.request.HTTPSHandler(context=tls_context()))
    try:
        with opener.open(urllib.request.Request(url, body, sent), timeout=seconds) as reply:
            content = reply.read(most_bytes)
        if reply.headers.get("content-encoding") == "gzip":
            content = zlib.decompressobj(wbits=31).decompress(content, most_bytes)
    except (OSError, HTTPException, ValueError, zlib.error) as error:
        raise NoReply(cause_of(error, url)) from None
    return Reply(reply.status, {name.lower(): v for name, v in reply.headers.items()}, content)


def tls_context() -> ssl.SSLContext:
    """Trusts the system's authorities, where IT puts a company's own, and any in SSL_CERT_FILE."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(file)
        except OSError:
            raise NoReply(f"SSL_CERT_FILE names {file}, which is no file of certificates") from None
    return context


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def is_secure(url: str) -> bool:
    return urlsplit(url).scheme == "https" or is_loopback(url)


def require_secure(url: str) -> None:
    if not is_secure(url):
        raise Failure(
            f"{url} is not HTTPS, so what is sent could be read or changed on the way. "
            f"Use https://{urlsplit(url).hostname}."
        )


def proxy_for(url: str) -> str | None:
    """The HTTP proxy that the environment or the system names for this address, if any."""
    return next((proxy for _, proxy in _named_proxies(url) if _is_usable(proxy)), None)


def cause_of(error: BaseException, url: str) -> str:
    """Says why a request failed, as a clause. The error's own text could quote a key."""
    causes = list(_chain(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = getattr(cause, "verify_message", "") or "it could not be verified"
            return (
                f"the certificate of {urlsplit(url).hostname} is not trusted ({reason}). Add your "
                "company's authority to the system's store, or name its file in SSL_CERT_FILE"
            )
    if any(isinstance(cause, TimeoutError) for cause in causes):
        said = "it did not answer in time"
    elif any(isinstance(cause, socket.gaierror) for cause in causes):
        said = "the host's name was not found"
    elif any(isinstance(cause, ConnectionRefusedError) for cause in causes):
        said = "the connection was refused"
    else:
        said = "the connection failed"
    named = _named_proxies(url)
    if used := [variable for variable, proxy in named if _is_usable(proxy)]:
        return f"{said}, by way of the proxy in {used[0]}"
    if named:
        return f"{said}. {named[0][0]} was not used, as it does not name an http:// proxy"
    return said


def _named_proxies(url: str) -> list[tuple[str, str]]:
    """Each variable that applies to this address, with its proxy. The first one wins."""
    parts = urlsplit(url)
    # A proxy must not be sent a loopback request, or its key.
    if is_loopback(url) or urllib.request.proxy_bypass(parts.netloc):
        return []
    proxies = urllib.request.getproxies()
    return [
        (f"{name.upper()}_PROXY", proxy if "://" in proxy else f"http://{proxy}")
        for name in (parts.scheme, "all")
        if (proxy := proxies.get(name))
    ]


def _is_usable(proxy: str) -> bool:
    try:
        parts = urlsplit(proxy)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _chain(error: object) -> Iterator[BaseException]:
    while isinstance(error, BaseException):
        yield error
        wrapped = error.reason if isinstance(error, urllib.error.URLError) else None
        error = wrapped or error.__cause__ or error.__context__
