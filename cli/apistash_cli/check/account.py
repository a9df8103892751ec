"""The check's throwaway account: its name, its removal, and that of any which a run left behind."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

from apistash.operations import ops
from apistash_cli.check.probe import Fault, Probe
from apistash_cli.system.disk import write_private
from apistash_cli.system.homes import config_home

# No run lasts this long, so an older account belongs to nobody.
ABANDONED_AFTER_SECONDS = 15 * 60

SLUG = re.compile(r"apistash-check-(\d{10})-[0-9a-f]{8}")


def new_slug() -> str:
    return f"apistash-check-{int(time.time()):010}-{secrets.token_hex(4)}"


def last_run() -> Path:
    """The file that names the account of this machine's last run."""
    return Path(config_home(), "last-check")


def create(probe: Probe) -> None:
    """First removes what a killed run left: this machine's at once, and another's once it is old.

    The caller holds this machine's lock, so its last run is over.
    """
    last = ""
    with suppress(FileNotFoundError):
        last = last_run().read_text(errors="replace")
    for slug in _slugs(probe):
        made = SLUG.fullmatch(slug)
        if made and (slug == last or time.time() - int(made[1]) > ABANDONED_AFTER_SECONDS):
            _delete(probe, slug)
    write_private(last_run(), probe.account.encode())
    probe.admin(ops.accounts.put())


def remove(probe: Probe) -> None:
    _delete(probe, probe.account)


def _delete(probe: Probe, slug: str) -> None:
    try:
        swept = probe.operate(ops.accounts.delete(account=slug))["swept"]
    except Fault:
        if slug in _slugs(probe):
            raise
        return  # it was never made, or another run has just removed it
    while not swept:
        swept = probe.operate(ops.sweep())["swept"]


def _slugs(probe: Probe) -> list[str]:
    slugs, cursor = [], ""
    while cursor is not None:
        page = probe.operate(ops.accounts.list(cursor=cursor))
        slugs += [each["account"] for each in page["items"]]
        cursor = page["next_cursor"]
    return slugs
