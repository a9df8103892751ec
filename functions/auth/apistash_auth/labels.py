"""The names of clients and devices. Their sender chose them, so they are cleaned for display."""

import unicodedata

from apistash.transport.gateway import Request

# In order, since each browser also claims to be the ones below it.
_BROWSERS = {"Edg": "Edge", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari"}
_SYSTEMS = {
    "Windows": "Windows",
    "iPhone": "iOS",
    "Android": "Android",
    "CrOS": "ChromeOS",
    "Mac OS X": "macOS",
    "Linux": "Linux",
}


def cleaned(name: object) -> str:
    """Drops what could hide or reorder text on a page or in a terminal."""
    words = name[:200].split() if isinstance(name, str) else []
    shown = (char for char in " ".join(words) if not unicodedata.category(char).startswith("C"))
    return " ".join("".join(shown)[:60].split())


def browser_of(request: Request) -> str:
    """Such as "Firefox on Linux". Empty if the request does not say."""
    agent = request.headers.get("user-agent", "")
    found = (
        next((name for mark, name in names.items() if mark in agent), "")
        for names in (_BROWSERS, _SYSTEMS)
    )
    return " on ".join(filter(None, found))
