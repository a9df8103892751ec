"""The events of the `usage` function: a log subscription's batches, and the schedule's fold."""

import base64
import gzip
from collections.abc import Iterator

from pydantic_core import from_json

from apistash.models.records.usage_log import Logged, Use
from apistash.services.usage import count
from apistash.transport.gateway import Event
from apistash.transport.runtime import Runtime

FOLD_SECONDS = 60


def usage_door(runtime: Runtime, event: Event, context: object) -> Event:
    """Any failure is raised, so that Lambda delivers the event again."""
    with runtime.telemetry.call(getattr(context, "aws_request_id", "")) as notes:
        if event.get("fold"):
            notes["tool"] = "fold"
            done: Event = {"folded": count.fold(runtime.store, FOLD_SECONDS)}
        else:
            notes["tool"] = "count"
            done = count.count(runtime.store, list(_lines_in(event)))
        notes.update(done)
        return done


def _lines_in(event: Event) -> Iterator[Logged]:
    """Passes over whatever is no call's line, such as CloudWatch's own test message."""
    batch = from_json(gzip.decompress(base64.b64decode(event["awslogs"]["data"])))
    for each in batch["logEvents"]:
        try:
            line = from_json(each["message"])
            use = Use(
                at=each["timestamp"] / 1000,
                caller=line["caller"],
                client=line.get("client", ""),
                is_sync=line.get("tool") == "sync",
                command=line.get("command", ""),
                # A call that starts again after a race notes its loads again.
                loads=list(dict.fromkeys(map(tuple, line.get("loads", ())))),
            )
        except (ValueError, KeyError, TypeError):
            continue
        is_use = line.get("outcome") == "ok" and not line.get("probe")
        yield Logged(
            stream=batch["logStream"],
            id=each["id"],
            use=use if is_use else use.but(loads=[], is_sync=False),
            paced=not line.get("handed_over") and line.get("tool") != "dashboard",
        )
