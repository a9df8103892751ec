"""Keeps the tests on loopback.

There are two guards. An audit hook refuses what this process tries, and names it. A network
namespace with nothing but loopback in it holds every child process too, whatever it is written in.
Only Linux has namespaces, and only root may make one.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import sys
from contextlib import contextmanager, suppress
from ipaddress import ip_address

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1
_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname")

refused = []
_state = {"open": False, "outside": None}


def install():
    """Returns whether child processes are held too."""
    sys.addaudithook(_audit)
    if sys.platform != "linux":
        return False
    outside = _own_namespace()
    if ctypes.CDLL(None).unshare(_CLONE_NEWNET) != 0:
        os.close(outside)
        return False
    _state["outside"] = outside
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return True


@contextmanager
def package_index():
    """Lifts the guards, so that this thread and what it starts can install packages.

    Loopback is then the machine's own: a server that was started earlier is out of reach.
    """
    was_open, _state["open"] = _state["open"], True
    here = None if _state["outside"] is None else _own_namespace()
    try:
        if here is not None:
            _enter(_state["outside"])
        yield
    finally:
        _state["open"] = was_open
        if here is not None:
            _enter(here)
            os.close(here)


def _own_namespace():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace, _CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "Cannot change the network namespace")


def _audit(event, arguments):
    if event in _SENDS:
        sender, address = arguments
        if sender.family in (socket.AF_INET, socket.AF_INET6) and address:
            _require_loopback(address[0])
    elif event in _LOOK_UPS and arguments[0] and _as_address(arguments[0]) is None:
        _require_loopback(arguments[0])  # a name would be sent to a name server


def _require_loopback(host):
    address = _as_address(host)
    is_local = address.is_loopback if address else _as_text(host).lower() == "localhost"
    if not (is_local or _state["open"]):
        refused.append(_as_text(host))
        raise OSError(errno.ENETUNREACH, f"Tests may reach only loopback, and not {host!r}")


def _as_address(host):
    with suppress(ValueError):
        address = ip_address(_as_text(host))
        return getattr(address, "ipv4_mapped", None) or address
    with suppress(OSError, ValueError):  # forms such as 127.1
        return ip_address(socket.inet_aton(_as_text(host)))
    return None


def _as_text(host):
    return host if isinstance(host, str) else bytes(host).decode(errors="replace")
