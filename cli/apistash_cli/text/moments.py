"""Times as options take them: a span such as 7d, or a full time for the server to judge."""

import re
from datetime import UTC, datetime, timedelta

from apistash_cli.system.failure import Failure

_SPAN = re.compile(r"([0-9]{1,5})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def seconds(text: str) -> int:
    if text == "0":
        return 0
    if (span := _SPAN.fullmatch(text)) is None:
        raise Failure(f"'{text}' must be a number and a unit, such as 30s, 15m, 12h, 7d or 2w.")
    return int(span[1]) * _SECONDS[span[2]]


def moment(text: str, *, ago: bool = False) -> str:
    if ago and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return f"{text}T00:00:00Z"
    if not _SPAN.fullmatch(text):
        return text
    span = timedelta(seconds=seconds(text))
    return (datetime.now(UTC) + (-span if ago else span)).isoformat(timespec="seconds")
