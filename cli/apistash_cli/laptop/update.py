"""Replaces this command with the server's version, by running the server's install script.

It uses only the standard library, so that it also loads in a copy whose install was cut off.
"""

import base64
import os
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from apistash.releases import VERSION_HEADER
from apistash_cli.remote import http, saved_logins
from apistash_cli.system.failure import Failure

_SCRIPT = "install.ps1" if sys.platform == "win32" else "install.sh"


class Installer(NamedTuple):
    url: str
    version: str
    script: str


def fetch(url: str) -> Installer:
    http.require_secure(url)  # a saved login's address may never have been checked
    try:
        reply = http.send(f"{url}/{_SCRIPT}", seconds=35)
    except http.NoReply as error:
        raise Failure(f"Cannot reach {url}: {error}.") from None
    if reply.status != 200 or VERSION_HEADER not in reply.headers:
        raise Failure(
            f"{url} gave no installer (HTTP {reply.status}). Its version may be older than this "
            "command's. If not, ask its operator to run `apistash check`."
        )
    return Installer(url, reply.headers[VERSION_HEADER], reply.body.decode())


def place_of_this_copy(installer: Installer) -> dict[str, str]:
    """The variables that have uv install over this copy, wherever it was put."""
    try:
        receipt = tomllib.loads(Path(sys.prefix, "uv-receipt.toml").read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise Failure(
            f"This copy, in {sys.prefix}, was not installed as a tool, so it cannot replace "
            "itself. In a clone, run `git pull`. To install the server's version beside it, run: "
            + _install_line(installer.url)
        ) from None
    program = Path(receipt["tool"]["entrypoints"][0]["install-path"])
    if not (os.access(sys.prefix, os.W_OK) and os.access(program.parent, os.W_OK)):
        raise Failure(f"You may not change {program}. Ask whoever installed it to update it.")
    return {"UV_TOOL_DIR": str(Path(sys.prefix).parent), "UV_TOOL_BIN_DIR": str(program.parent)}


def has_local_server() -> bool:
    """Whether this copy was installed from a clone, with all that `serve` needs."""
    return find_spec("moto") is not None


def how_to_repair(error: ImportError) -> str:
    """Says what to run when a library is missing."""
    if has_local_server() or sys.argv[1:2] in (["serve"], ["invoke"], ["init"]):
        return (
            f"This needs {error.name}, which this copy lacks. For `serve`, `invoke` and `init`, "
            "run `uv tool install --force .` in a clone of apistash."
        )
    saved = (each.url for each in saved_logins.every())
    url = os.environ.get("APISTASH_URL") or next(saved, "https://YOUR-SERVER")
    return (
        f"This copy of apistash lacks {error.name}, so its install was probably cut off. "
        f"To repair it, run `{_install_line(url.rstrip('/'))}`."
    )


def _install_line(url: str) -> str:
    line = "irm {} | iex" if sys.platform == "win32" else "curl -fsSL {} | sh"
    return line.format(f"{url}/{_SCRIPT}")


def run(installer: Installer, place: dict[str, str]) -> None:
    """This process must end first, since the script removes the files that it runs from."""
    environment = os.environ | place
    if sys.platform == "win32":
        script = f"Wait-Process -Id {os.getpid()} -ErrorAction Ignore; sleep 1\n{installer.script}"
        encoded = base64.b64encode(script.encode("utf-16-le")).decode()
        command = ["powershell", "-NoProfile", "-NoExit", "-EncodedCommand", encoded]
        subprocess.Popen(command, env=environment, creationflags=subprocess.CREATE_NEW_CONSOLE)
    else:
        os.execve("/bin/sh", ["sh", "-c", installer.script], environment)
