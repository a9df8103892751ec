"""Takes keys out of what a run printed, before any of it is saved, shown or attached."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from apistash.analysis.credentials import EXAMPLE_MARK, credentials_in

REMOVED = "[removed]"
# A shorter value is a switch or a placeholder, and would turn up in ordinary words.
_SHORTEST = 8
_SECRET_NAME = re.compile(r"(?i)KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION|HEADERS")
# Signed tokens, what follows Bearer, and the password in an address.
_SHAPES = re.compile(
    r"\beyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]{0,2000}"
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
    r"|(?<=://)[^\s/@:]{1,200}:[^\s/@]{1,200}(?=@)"
)


def is_secret(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    return [value for name, value in environment.items() if is_secret(name)]


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        known = {each.strip() for each in (*secrets, *secrets_in(os.environ))}
        self._secrets = sorted((it for it in known if len(it) >= _SHORTEST), key=len, reverse=True)

    def __call__(self, text: str, most: int | None = None) -> str:
        """Removes secrets, and only then cuts to `most`: half of a key would not be recognized."""
        for secret in self._secrets:
            text = text.replace(secret, REMOVED)
        # Nobody has looked at this text, so a mark in it vouches for nothing.
        for found in list(credentials_in(text.replace(EXAMPLE_MARK, " "))):
            text = text.replace(found.value, REMOVED)
        text = _SHAPES.sub(REMOVED, text)
        if len(home := str(Path.home())) > 1:
            text = text.replace(f"{home}{os.sep}", f"~{os.sep}")
        text = text.encode(errors="replace").decode()
        return text if most is None or len(text) <= most else f"{text[: most - 1]}…"
