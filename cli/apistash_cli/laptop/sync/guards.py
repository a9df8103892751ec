"""What a session is told about its Plugins: above all, each guard that is not in force."""

from pathlib import Path

from apistash_cli.clients.formats import NOT_IN_FORCE
from apistash_cli.laptop.sync.late import Missed
from apistash_cli.laptop.sync.manifest import PLUGINS, name_in, type_in
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.texts import some_of


def told(content: Content, missed: Missed, start: Path) -> tuple[list[str], list[str]]:
    """The problems, which the person can mend, and the notes. `start` is the session's folder."""
    place, by_cause, problems = content.place, dict[str, list[str]](), dict[str, list[str]]()
    for item, own in content.placed(PLUGINS):
        holders = (it.ledger.items.get(item.id) for it in content.others if own.elsewhere)
        placed = next((each for each in holders if each and not each.elsewhere), own)
        for cause in (each for each in placed.unenforced if each.startswith(NOT_IN_FORCE)):
            by_cause.setdefault(cause, []).append(item.name)
        if item.id in missed.stale:
            what = "installed" if item.id in missed.new else "changed"
            guards = f". Until then, do not count on {placed.guards}" if placed.guards else ""
            cause = f"{what} just now, which holds from the next session{guards}"
            by_cause.setdefault(cause, []).append(item.name)
        if placed.guards and placed.is_loaded:
            from apistash_cli.clients import setup  # late, as only a guard needs it

            if why := setup.of(place.client).keeps_out(placed.local, start):
                problems.setdefault(f"{NOT_IN_FORCE} here: {placed.guards}. {why}", []).append(
                    item.name
                )
    if gone := [name_in(id) for id in missed.gone if type_in(id) == PLUGINS]:
        by_cause["removed just now. This session may have loaded it, so start a new one"] = gone
    return _said(problems), _said(by_cause)


def _said(by_cause: dict[str, list[str]]) -> list[str]:
    return [
        f"The {'Plugins' if names[1:] else 'Plugin'} {some_of(names)}: {cause.rstrip('.')}."
        for cause, names in by_cause.items()
    ]
