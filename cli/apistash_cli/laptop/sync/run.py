"""One sync, for one client in one folder: ask, download, lay out, and say how it ended."""

import time
from pathlib import Path

from apistash_cli.clients.hook import Event
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.project import Project, at, everywhere, find
from apistash_cli.laptop.sync.layout import NO_ROLE_FILE
from apistash_cli.laptop.sync.one_login import LoginSync, Session, credential_for, identity_of
from apistash_cli.laptop.sync.outcome import Outcome
from apistash_cli.laptop.sync.place import Place, bases_for


def sync(
    project: Project,
    client: str,
    room: int,
    event: Event | None,
    session: Session | None = None,
    given: Credential | None = None,
) -> Outcome:
    """`room` is how much context the hook can give, or 0 if none runs. By hand, it is patient.

    A credential that is `given` is used in place of the one that the hook would find.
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
            above.append(there)
        else:
            apart.append(
                LoginSync(there, [], other.account, theirs, session, started, counts=False)
            )
    own = LoginSync(place, above, project.account, credential, session, started).outcome()
    own = own._replace(start=event.folder.resolve() if event else project.root)
    # The client loads those files here too, so they must be current, and the person told.
    for outcome in (each.outcome() for each in apart):
        remarks += outcome.remarks
        if outcome.content:
            remarks.append(
                f"{place.formats.title} also loads {outcome.place.folder} here, which holds what "
                f"{outcome.content.ledger.owner} is served."
            )
    return own._replace(remarks=(*own.remarks, *remarks))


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
        # The nearest project decides what is asked for, and the client would load the other's too.
        found.append((other._replace(use=tuple(p for p in other.use if p in project.use)), base))
    return found
