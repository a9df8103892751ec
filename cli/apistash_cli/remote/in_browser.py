"""Sends a request that a person may have to confirm in the dashboard, and waits while they do."""

import sys
import time
import webbrowser
from collections.abc import Callable
from typing import Any

from apistash import Json
from apistash.operations import AdminRequest
from apistash_cli.remote.api import Api, Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

WAIT_SECONDS = 600
LONGEST_PAUSE = 3.0
# What to do on the page, where the page is about more than this one request.
_DIRECTIONS = {"review/set": ' Make the same change there, under "Spaces with review".'}


def send_in_person(
    api: Api, request: AdminRequest[Any], outcome: Callable[[], Json | None] | None = None
) -> Json:
    """Returns the operation's answer, whether it ran here or was done in the dashboard.

    `outcome` gives that answer once it is done there, and None until then. Without it the request
    is sent again, which suits an operation that succeeds when there is nothing left to do.
    """
    answer = _attempt(api, request)
    if not isinstance(answer, Refused):
        return answer
    url = f"{api.url}/{str(answer.details['path']).lstrip('/')}"
    told = f"{answer}{_DIRECTIONS.get(request.operation, '')}"
    output.note(f"{told}\n  {url}\nWaiting for that. Ctrl-C stops waiting.", "yellow")
    if sys.stderr.isatty():
        webbrowser.open(url)
    deadline, pause = time.monotonic() + WAIT_SECONDS, 0.2
    while time.monotonic() < deadline:
        time.sleep(pause := min(pause * 1.5, LONGEST_PAUSE))
        found = outcome() if outcome else _attempt(api, request)
        if isinstance(found, dict):
            return found
    raise Failure(f"It was not confirmed within ten minutes. You can still do it at {url}")


def _attempt(api: Api, request: AdminRequest[Any]) -> Json | Refused:
    try:
        return api.admin(request)
    except Refused as refused:
        if refused.code != "needs_browser":
            raise
        return refused
