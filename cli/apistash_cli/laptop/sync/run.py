"""One sync, for one client in one folder: ask, download, lay out, and say how it ended."""

import time
from pathlib import Path

from apistash_cli.clients.hook import Event
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.project import Project, at, everywhere, find
from apistash_cli.laptop.sync.layout import NO_ROLE_FILE
from apistash_cli.laptop.sync.ledger import Ledger
from apistash_cli.laptop.sync.one_login import LoginSync, Session, credential_for, identity_of
from apistash_cli.laptop.sync.outcome import Content, Outcome
from apistash_cli.laptop.sync.place import Place, bases_for
from apistash_cli.laptop.sync.texts import some_of


def sync(
    project: Project,
    client: str,
    room: int,
    event: Event | None,
    session: Session | None = None,
    given: Credential | None = None,
) -> Outcome:
    """Syncs the client's folder, and the folders further out that the client loads too.

    `room` is how much context the hook can give, or 0 if none runs. With no `session`, it waits
    longer for the server. A `given` credential replaces the one that the hook would find.
    """
    started, (base, *outer) = time.monotonic(), bases_for(project, client, event)
    place = Place.of(project, client, room, base)
    credential = given or credential_for(project, client)
    above, remarks, apart = [], list[str](), []
    for other, its_base in _connected_above(project, client, outer):
        there = Place.of(other, client, NO_ROLE_FILE if room else 0, its_base)
        if there.folder == place.folder:
            place = place._replace(root=None)  # the project is the person's home
        elif identity_of(theirs := credential_for(other, client)) == identity_of(credential) != "":
            # An item that both ask for is in the outer folder, so our consent must count there.
            agreed = place.agreed if there.root else ()
            above.append(there._replace(agreed=tuple(sorted({*there.agreed, *agreed}))))
        else:
            apart.append(
                LoginSync(there, [], other.account, theirs, session, started, counts=False)
            )
    had = {each.folder: Ledger.read(each.folder) for each in above if each.root}
    own = LoginSync(place, above, project.account, credential, session, started).outcome()
    own = own._replace(start=event.folder.resolve() if event else project.root)
    remarks += _taken_out(own.content, had) if own.content else []
    # The client loads those files here too, so they must be current, and the person told.
    for outcome in (each.outcome() for each in apart):
        remarks += outcome.remarks
        if outcome.content:
            remarks.append(
                f"{place.formats.title} also loads {outcome.place.folder} here, which holds what "
                f"{outcome.content.ledger.owner} is served."
            )
    return own._replace(remarks=(*own.remarks, *remarks))


def _taken_out(content: Content, had: dict[Path, Ledger]) -> list[str]:
    """Names what left an outer project's folder only because this project does not ask for it."""
    said = []
    for other in (each for each in content.others if each.place.folder in had):
        if not (gone := had[other.place.folder].items.keys() - other.ledger.items.keys()):
            continue
        manifest = content.copy.manifest()
        if names := [item.name for item in (manifest.items if manifest else ()) if item.id in gone]:
            said.append(
                f"This folder's project does not ask for {some_of(names)}, so that was taken out "
                f"of {other.place.folder}. A session that is running there has lost it too, until "
                "the next one starts there."
            )
    return said


def _connected_above(
    project: Project, client: str, outer: list[Path | None]
) -> list[tuple[Project, Path | None]]:
    """The projects whose files the client loads here too, with where those lie, outermost first.

    The person's home is one, if every folder is connected.
    """
    every = everywhere() if project.root else None
    found: list[tuple[Project, Path | None]] = (
        [(every, None)] if every and every.hooks(client) else []
    )
    for base in filter(None, reversed(outer)):
        other = find(base)
        other = other if other and other.root else at(base)
        # The client loads both folders, so the outer one keeps only what this one asks for too.
        found.append((other._replace(use=tuple(p for p in other.use if p in project.use)), base))
    return found
