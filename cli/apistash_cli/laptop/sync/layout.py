"""Brings a client's folder up to date with a login's copy, and with the folders beside it."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from apistash import __version__
from apistash_cli.clients.formats import NOT_IN_FORCE
from apistash_cli.clients.marks import LEDGER
from apistash_cli.laptop.sync.copy import Copy, Superseded, exclusively
from apistash_cli.laptop.sync.ledger import ROLE_FILE, Late, Ledger, Placed, signature
from apistash_cli.laptop.sync.manifest import PLUGINS, RULES, TYPES, Manifest, name_in, type_in
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.texts import agent_path, by_cause
from apistash_cli.system.state import short_id

if TYPE_CHECKING:
    from apistash_cli.laptop.sync.wanted import Units

# Room for any text, for a folder that must never hold a role.
NO_ROLE_FILE = 2**31


class Layout(NamedTuple):
    """Another folder that a session's client loads."""

    place: Place
    ledger: Ledger
    # The types that the session's folder does not repeat, as the client loads them from here.
    left_to_it: frozenset[str] = frozenset()
    # The types that the client also loads from here, though the session's own files win.
    also_loaded: frozenset[str] = frozenset()


class Source(NamedTuple):
    """What folders are laid out from, in one sync."""

    copy: Copy
    manifest: Manifest
    owner: str
    # The session whose hook is running, if any.
    session: str
    # Gathers what the person is told once, and each unit that was written.
    remarks: list[str]
    rewritten: list[Path]


def lay_out(source: Source, place: Place, above: list[Layout]) -> tuple[Ledger, list[Layout]]:
    """Returns the folder's ledger, and the other folders that its client loads.

    `above` has the client's own folders further out, such as the one in the person's home.
    """
    neighbours = place.neighbours()
    others = list(above)
    # They are updated first, or old content would reach this client there.
    others += (it._replace(ledger=_refreshed(source, it)) for it in _loaded_by(place, neighbours))
    before = Ledger.read(place.folder)
    ledger = _current(source, place, before, others)
    for other in neighbours if ledger is not before else ():
        # A neighbour that loads this folder must drop what is now here, or it would get it twice.
        types = other.loads_from(place)[0]
        if types and _provided(ledger, types) != _provided(before, types):
            _refreshed(source, Layout(other, Ledger.read(other.folder)))
    return ledger, others


def unplaced(place: Place, manifest: Manifest, *problems: str) -> Ledger:
    """A ledger in which no item has a file. The hook then gives the session all that it can."""
    from apistash_cli.laptop.sync.names import local_names

    chosen = place.view(manifest).chosen(place.role_in(manifest), place.only)
    items = [item for item in chosen if item.is_ready]
    placed = {id: Placed(local) for id, local in local_names(items, {}, place.formats).items()}
    return Ledger(placed, {}, {}, problems=problems)


def beside(place: Place, ledger: Ledger) -> list[Layout]:
    """The other folders that the client loads, as they stand."""
    outer = (place._replace(folder=Path(each)) for each in ledger.above)
    above = [Layout(each, Ledger.read(each.folder), frozenset(TYPES)) for each in outer]
    return above + _loaded_by(place, place.neighbours())


def _loaded_by(place: Place, neighbours: list[Place]) -> list[Layout]:
    return [
        Layout(other, Ledger.read(other.folder), frozenset(types[0]), frozenset(types[1]))
        for other in neighbours
        if any(types := place.loads_from(other))
    ]


def _refreshed(source: Source, layout: Layout) -> Ledger:
    """Updates another client's folder as its own hook would, unless it is another login's."""
    place, ledger = layout.place, layout.ledger
    if ledger.login not in ("", source.copy.login):
        return ledger
    place = place._replace(room=ledger.room if ledger.login else place.hook.room)
    return _current(source, place, ledger, beside(place, ledger))


def _current(source: Source, place: Place, before: Ledger, others: list[Layout]) -> Ledger:
    """Returns the folder's ledger, and first updates the folder if anything has changed."""
    manifest, login = source.manifest, source.copy.login
    others = _relied_on(others, login)
    fingerprint = short_id(
        *(__version__, login, manifest.state, manifest.ready_count, place.role_in(manifest)),
        place._replace(room=bool(place.room)),
        [item.stamp for item in place.view(manifest).items if item.is_disarmed],
        *((each.place.folder, _provided(each.ledger, each.left_to_it)) for each in others),
    )
    touched = before.touched(place.folder)
    is_same = before.fingerprint == fingerprint and not touched
    needs_same_files = (before.needs > place.room) == (before.needs > before.room)
    if is_same and needs_same_files and before.surroundings_hold(place.folder):
        return before
    with exclusively():
        if not source.copy.holds(manifest):
            raise Superseded
        if signature(place.folder / LEDGER) != before.read_as:
            before = Ledger.read(place.folder)
            touched = before.touched(place.folder)
        return _updated(source, place, before, touched, others, fingerprint)


def _updated(
    source: Source,
    place: Place,
    before: Ledger,
    touched: set[str],
    others: list[Layout],
    fingerprint: str,
) -> Ledger:
    from apistash_cli.laptop.sync.install import Installer
    from apistash_cli.laptop.sync.owned import Unusable
    from apistash_cli.laptop.sync.plan import Planner

    copy = source.copy
    try:
        installer = Installer(place, before)
    except Unusable as cause:
        return unplaced(place, source.manifest, f"No file is synced, as {cause}.")
    copy.note_folder(place.folder, place.client, place.root)
    intact, view = installer.intact(touched), place.view(source.manifest)
    planner = Planner(place, copy, before, intact, _elsewhere(others), installer.is_free)
    ledger = installer.install(planner.plan(view))
    ledger = ledger._replace(
        login=copy.login,
        owner=source.owner,
        state=source.manifest.state,
        fingerprint="" if ledger.problems else fingerprint,
        room=place.room,
        above=tuple(str(it.place.folder) for it in others if it.place.client == place.client),
        late=_late(source.session, before, ledger, installer.rewritten),
    )
    installer.save(ledger)
    if before.owner not in ("", source.owner):
        source.remarks.append(
            f"The files in {place.folder} were another key's ({before.owner}), and now are this "
            "one's. A session that is still running with that key should be started again."
        )
    source.remarks.extend(installer.remarks())
    source.remarks.extend(each for each in ledger.skipped if each not in before.skipped)
    source.remarks.extend(unenforced(ledger, before))
    if ledger.left_out and not before.left_out:
        # With no count, so that it is said once for the home folder and the project's.
        source.remarks.append(
            f"To keep its lists within {view.asking.list_budget:,} characters, some items are "
            "not listed for the model, which can search for them. `apistash doctor` names them, "
            "and `apistash add NAME` has one listed."
        )
    source.rewritten.extend(place.folder / unit for unit in installer.rewritten)
    return ledger


def as_synced(copy: Copy, place: Place, ledger: Ledger, units: set[str]) -> "Units":
    """What a sync would write in these units now. It writes nothing."""
    from apistash_cli.laptop.sync.plan import Planner

    if (manifest := copy.manifest()) is None:
        return {}
    elsewhere = _elsewhere(_relied_on(beside(place, ledger), copy.login))
    planner = Planner(place, copy, ledger, ledger.units.keys() - units, elsewhere, lambda _: True)
    return planner.plan(place.view(manifest)).units


def unenforced(ledger: Ledger, before: Ledger | None = None) -> list[str]:
    """The restrictions that the client cannot enforce, but for those already told `before`."""
    causes = []
    for id, placed in ledger.items.items():
        told = before.items[id].unenforced if before and id in before.items else ()
        # Each session is told of a Plugin's guards anyway.
        new = (c for c in placed.unenforced if c not in told and not c.startswith(NOT_IN_FORCE))
        causes += [(cause, name_in(id)) for cause in new]
    return by_cause(causes)


def _relied_on(others: list[Layout], login: str) -> list[Layout]:
    """The folders whose items need not be written again. Another login's files do not count."""
    return [each for each in others if each.ledger.login == login and each.left_to_it]


def _provided(ledger: Ledger, types: Collection[str]) -> dict[str, Placed]:
    """The items of these types that the folder itself holds, to be loaded or searched for."""
    return {
        id: Placed(
            placed.local,
            units=(agent_path(placed.local),) if placed.holds_pointer else (),
            elsewhere=placed.path,
            called=placed.called,
            is_manual=placed.is_manual,
            unlisted=placed.unlisted,
        )
        for id, placed in ledger.items.items()
        if (placed.is_loaded and not placed.elsewhere) or (placed.unlisted and placed.units)
        if type_in(id) in types
    }


def _elsewhere(others: list[Layout]) -> dict[str, Placed]:
    """The items that the other folders provide, with whole paths. The first folder wins."""
    return {
        id: placed._replace(unlisted=f"{each.place.folder.as_posix()}/{placed.unlisted}")
        if placed.unlisted
        else placed._replace(elsewhere=f"{each.place.folder.as_posix()}/{placed.elsewhere}")
        for each in reversed(others)
        for id, placed in _provided(each.ledger, each.left_to_it).items()
    }


def _late(session: str, before: Ledger, now: Ledger, rewritten: Mapping[str, bool]) -> Late:
    """Records what this session's hook changed. `rewritten` says if each unit was there before."""
    if not session:
        return before.late
    paths = {id: it.path for id, it in now.items.items()} | {ROLE_FILE: now.role_file}
    new = [id for id, path in paths.items() if rewritten.get(path) is False]
    changed = [id for id, path in paths.items() if rewritten.get(path)]
    loaded = (
        id for id, it in before.items.items() if it.is_loaded and type_in(id) in (RULES, PLUGINS)
    )
    gone = [id for id in loaded if id not in now.items]
    if not (new or changed or gone):
        return before.late
    earlier = before.late if before.late.session == session else Late()
    lists = (*earlier.new, *new), (*earlier.changed, *changed), (*earlier.gone, *gone)
    return Late(session, time.time(), *lists)
