"""`apistash usage`."""

from typing import Annotated, Any

import typer

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SpaceOption,
    open_account,
)
from apistash_cli.commands.references import located, shown
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.text.moments import moment

_BARS = " ▁▂▃▄▅▆▇█"


def usage(
    name: Annotated[
        str | None, typer.Argument(help="One item in detail: name, TEAM/name or SPACE/name.")
    ] = None,
    since: Annotated[
        str,
        typer.Option(
            metavar="WHEN", help="Such as 7d or 2030-01-31. It counts whole days, in UTC."
        ),
    ] = "30d",
    type: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help=f"Only one of {', '.join(KINDS)}.")
    ] = None,
    space: SpaceOption = None,
    connections: Annotated[
        bool,
        typer.Option("--connections", help="List each Connection's devices and last use instead."),
    ] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how often each item was loaded, and by how many people."""
    at = open_account(account)
    if connections:
        _list_connections(at, name, as_json)
        return
    start = moment(since, ago=True)
    rows = _rows(at, name, space, since=start, type=type)
    if as_json:
        output.print_json(rows)
    elif name:
        for row in rows:
            item = {field: row[field] for field in ("type", "space", "name")}
            _show(at.admin(ops.usage.get(since=start, **item)))
    else:
        cells = (
            [row["type"], shown(row), row["loads"], row["people"], _counts(row["components"])]
            for row in sorted(rows, key=lambda row: -row["loads"])
        )
        empty = "No items. Figures are for admins, and for the maintainers of an item's team."
        output.table(["type", "name", "loads", "people", "components"], cells, empty)


def _rows(at: Account, name: str | None, space: str | None, **request: Any) -> list[Json]:
    """A name may be that of several types of item. A bare one is looked for in every space."""
    if not name:
        return list(at.pages(ops.usage.list(space=space, **request)))
    as_path, as_name = located("resources", name, space), located("agents", name, space)
    rows = list(at.pages(ops.usage.list(**as_path, **request)))
    if not rows and as_name != as_path:
        rows = list(at.pages(ops.usage.list(**as_name, **request)))
    if not rows:
        raise Failure(f"There is no item '{name}' whose usage this key may see.")
    return rows


def _show(figures: Json) -> None:
    item, periods = figures["item"], [each["loads"] for each in figures["periods"]]
    output.say(f"{KINDS[item['type']].noun} {shown(item)}, since {figures['since']}", "bold")
    most = max(periods, default=0) or 1
    bars = "".join(_BARS[-(-8 * loads // most)] for loads in periods)
    output.fields([("Loads", f"{figures['loads']:,}"), ("People", f"{figures['people']:,}")])
    output.fields([("By month" if figures["by_month"] else "By day", f"|{bars}|")])
    output.fields([("Last loaded", output.when(figures["last_used"]))])
    output.fields((f.title(), _counts(figures[f])) for f in ("components", "teams", "clients"))
    versions = (
        [
            v["version"],
            _state(v),
            v["loads"],
            v["people"],
            [*v["who"][:5], "..."] if v["who"][5:] else v["who"],
        ]
        for v in figures["versions"]
    )
    output.table(["version", "state", "loads", "people", "who"], versions, "No versions.")
    output.say()


def _list_connections(at: Account, name: str | None, as_json: bool) -> None:
    found = list(at.pages(ops.usage.connections(names=[name] if name else None, devices=True)))
    rows = (
        [
            c["client"] or c["name"],
            c["user"],
            *_device(device),
            output.when(c["last_used"]),
            c["calls_per_minute"],
            output.when(c["stopped_until"]),
        ]
        for c in sorted(found, key=lambda c: c["user"] or "")
        for device in c["devices"]
    )
    columns = ["connection", "member", "device", "syncs for", "version", "last sync", "last used"]
    columns += ["calls per minute", "stopped until"]
    output.listing(as_json, found, columns, rows, "No Connections.")
    if not (as_json or name) and (never := _never_synced(at, found)):
        output.note(f"Never synced: {', '.join(never)}")


def _device(device: Json) -> list[object]:
    can_sync = device["kind"] in ("command", "key")
    return [
        device["device"],
        device["clients"],
        f"{device['version']}, behind" if device["behind"] else device["version"],
        output.when(device["last_sync"]) if device["last_sync"] or not can_sync else "never",
    ]


def _never_synced(at: Account, connections: list[Json]) -> list[str]:
    """The members who could sign in, and have no device that has synced."""
    synced = {c["user"] for c in connections if any(d["last_sync"] for d in c["devices"])}
    members = (m for m in at.pages(ops.members.list()) if not (m["suspended"] or m["deactivated"]))
    return [member["user"] for member in members if member["user"] not in synced]


def _state(version: Json) -> str:
    return "live" if version["live"] else "on trial" if version["on_trial"] else ""


def _counts(counts: dict[str, int]) -> list[str]:
    return [f"{name} {count:,}" for name, count in counts.items()]
