"""`apistash hook CLIENT --serve FOLDER NAME`: starts one MCP server of a synced Plugin.

Where that Plugin is not synced, or with `--within` outside its project, it offers nothing.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from apistash import Json
from apistash_cli.clients.marks import PLUGIN_DATA, PLUGIN_FOLDER
from apistash_cli.clients.plugins import LAUNCHED, VARIABLE
from apistash_cli.clients.translate.plugin_servers import DATA, PROJECT, ROOTS
from apistash_cli.system import project_file
from apistash_cli.system.state import read_json


def main(arguments: list[str]) -> None:
    if len(arguments) < 4 or arguments[1] != "--serve":
        sys.exit("usage: apistash hook CLIENT --serve FOLDER NAME [--within] [--dir DIR]")
    _, _, path, name, *flags = arguments
    named = flags[flags.index("--dir") + 1 :][:1] if "--dir" in flags else []
    start = next((Path(each) for each in named if Path(each).is_dir()), Path()).resolve()
    folder = _folder(Path(path), start, "--within" in flags)
    if folder is None or not (server := read_json(folder / LAUNCHED).get(name)):
        from apistash_cli.laptop.connect import mcp_relay

        mcp_relay.offer_nothing()
    else:
        _run(name, server, folder, start)


def _folder(path: Path, start: Path, is_within: bool) -> Path | None:
    """A relative path starts from the session's folder, or from one above it in its project."""
    upward = []
    for each in (start, *start.parents):
        upward.append(each)
        if (each / project_file.NAME).exists() or project_file.is_checkout_top(each):
            break
    if not path.is_absolute():
        return next((each / path for each in upward if (each / path).is_dir()), None)
    project = path.parents[len(Path(PLUGIN_FOLDER).parts) + 1]
    return path if not is_within or project in upward else None


def _run(name: str, server: Json, folder: Path, start: Path) -> None:
    data = folder.parent.with_name(Path(PLUGIN_DATA).name) / folder.name
    data.mkdir(parents=True, exist_ok=True)
    # A client passes on a variable that is not set as its name, or as nothing.
    known = {
        key: it for key, it in os.environ.items() if it not in (f"${{{key}}}", f"${{env:{key}}}")
    }
    own = dict.fromkeys(ROOTS, str(folder)) | dict.fromkeys(DATA, str(data))
    known |= own | {PROJECT: str(start)}

    def value(found: re.Match[str]) -> str:
        if not known.get(found[1]) and found[2] is None:
            sys.exit(f"apistash: the MCP server {name} needs the variable {found[1]}. Set it.")
        return known.get(found[1]) or found[2]

    program, *rest = (VARIABLE.sub(value, each) for each in server["command"])
    env = known | {key: VARIABLE.sub(value, it) for key, it in server["env"].items()} | own
    try:
        os.chdir(VARIABLE.sub(value, server["cwd"]) or start)
        command = [shutil.which(program, path=env.get("PATH")) or program, *rest]
        if os.name == "nt":  # there, a program that takes another's place is a new process
            sys.exit(subprocess.run(command, env=env).returncode)
        os.execve(command[0], command, env)
    except OSError as error:
        sys.exit(f"apistash: the MCP server {name} cannot start: {program}: {error.strerror}.")
