"""Compares the versions of the command and the server. The hook loads it, so it imports little."""

import re

# The header in which the admin API gives the server's version.
VERSION_HEADER = "x-apistash-version"


def is_older(version: str, than: str) -> bool:
    return _numbers(version) < _numbers(than)


def command_version(user_agent: str) -> str | None:
    """The version of the command that sent a request, or None if another program sent it."""
    found = re.match(r"apistash/(\d{1,4}(?:\.\d{1,4}){1,3})\b", user_agent, re.ASCII)
    return found[1] if found else None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,4}", version)]
