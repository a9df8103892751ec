"""What the hook remembers between its runs. None of it leaves the laptop, or may stop a start."""

import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients.hook import Event
from apistash_cli.system.homes import synced_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import read_json, short_id, write_json

# All the entries for one event run within this time, even in a client that runs them in turn.
_EVENT_SECONDS = 90


def is_first(client: str, event: Event, entry: str, kind: str) -> bool:
    """Whether this entry should answer. The project, laptop and system may each list the hook."""
    if not event.session:
        return True
    key = short_id(client, event.session, kind, event.folder)
    return _claim("entries.json", key, entry, _EVENT_SECONDS)


def is_due(notice: str) -> bool:
    """Whether a day has passed since the person was last told this."""
    return _claim("told.json", short_id(notice), str(time.time()), 86_400)


def note_run(client: str) -> None:
    with suppress(OSError):
        (path := _last_run(client)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch()


def last_run(client: str) -> float | None:
    """When a session of this client last ran the hook, in any folder."""
    try:
        return _last_run(client).stat().st_mtime
    except OSError:
        return None


def _last_run(client: str) -> Path:
    return Path(synced_home(), "sessions", f"last-run-{client}")


def _claim(file: str, key: str, claimant: str, seconds: float) -> bool:
    """Whether no other claimant has had this key within the last seconds."""
    path, now = Path(synced_home(), "sessions", file), time.time()
    with suppress(OSError, ValueError, TypeError), locked(path.with_name("lock"), seconds=2):
        held = {k: (who, at) for k, (who, at) in read_json(path).items() if abs(now - at) < seconds}
        if key in held and held[key][0] != claimant:
            return False
        write_json(path, held | {key: (claimant, now)}, durable=False)
    return True
