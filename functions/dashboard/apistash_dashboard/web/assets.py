"""The style sheets, script and icon, at addresses that change with their content."""

import hashlib
from pathlib import Path

from apistash_dashboard.web.browser import Reply

_TYPES = {
    "app.css": "text/css; charset=utf-8",
    "charts.css": "text/css; charset=utf-8",
    "library.css": "text/css; charset=utf-8",
    "app.js": "text/javascript; charset=utf-8",
    "icon.svg": "image/svg+xml",
}
_CONTENT = {name: (Path(__file__).parents[1] / "static" / name).read_bytes() for name in _TYPES}
_FOLDER = "/dashboard/static/"

URLS = {
    name: f"{_FOLDER}{name}?v={hashlib.sha256(content).hexdigest()[:12]}"
    for name, content in _CONTENT.items()
}


def reply_for(path: str) -> Reply | None:
    if (name := path.removeprefix(_FOLDER)) not in _TYPES:
        return None
    headers = {"content-type": _TYPES[name], "cache-control": "public, max-age=31536000, immutable"}
    return Reply(200, _CONTENT[name], headers)
