"""The person's own folders, where platformdirs puts them. Importing it would slow the hook."""

# pathlib is slow to import too, and relay.py needs this module.
# ruff: noqa: PTH111, PTH117, PTH118

import os
import sys

THIS_OS = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")


def config_home() -> str:
    """Where logins are saved."""
    return _home("apistash", "XDG_CONFIG_HOME", "~/.config")


def data_home() -> str:
    """Where the local server keeps its data."""
    return _home("apistash", "XDG_DATA_HOME", "~/.local/share")


def synced_home() -> str:
    """Where the last good copies are kept. It lies beside the local server's data, not in it."""
    return _home("apistash-synced", "XDG_DATA_HOME", "~/.local/share")


def evaluations_home() -> str:
    """Where an unfinished evaluation keeps its runs."""
    return _home("apistash-evaluations", "XDG_DATA_HOME", "~/.local/share")


def system_root() -> str:
    """Where the paths of a machine's managed settings start."""
    return os.environ.get("SYSTEMDRIVE", "C:") + "/" if THIS_OS == "windows" else "/"


def _home(name: str, variable: str, default: str) -> str:
    if os.name == "nt":
        local = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
        return os.path.join(local, name, name)
    if os.path.isabs(base := os.environ.get(variable, "").strip()):
        return os.path.join(base, name)
    default = "~/Library/Application Support" if sys.platform == "darwin" else default
    return os.path.join(os.path.expanduser(default), name)
