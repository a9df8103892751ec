"""Takes synced content off the laptop: one folder's, or all of one login's."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import first_format
from apistash_cli.laptop.sync.copy import Copy, copies_home, exclusively
from apistash_cli.laptop.sync.install import Installer
from apistash_cli.laptop.sync.ledger import Ledger
from apistash_cli.laptop.sync.owned import Unusable
from apistash_cli.laptop.sync.place import Place
from apistash_cli.system.state import write_json

# A copy that nothing has used for this long, and that is too old to use offline, is deleted.
_UNUSED_SECONDS = 30 * 86_400


def remove(project: Project, client: str) -> list[str]:
    """Removes what was synced for one client in a project. Returns what to tell the person."""
    return clear(_places_in(project, client))


def placed(project: Project, client: str) -> list[str]:
    """The files and folders that `remove` would take out."""
    places = {each.folder for each in _places_in(project, client)}
    units = ((it, Ledger.read(it).units or first_format.placed_in(it)) for it in sorted(places))
    return [str(it / unit) for it, some in units for unit in some if (it / unit).exists()]


def _places_in(project: Project, client: str) -> list[Place]:
    noted = (each for home in copies_home().glob("*") for each in _places_of(Copy(home.name)))
    # A client that does not look up has a folder wherever a session was started.
    below = [each for each in noted if (each.client, each.root) == (client, project.root)]
    return [Place.of(project, client, 0), *below]


def forget(identity: str, here: Place | None = None) -> list[str]:
    """Removes a login's copy, and its files in every folder. Returns what to tell the person.

    A folder that has been moved or copied is not known until a session starts in it. `here` is
    that session's.
    """
    copy = Copy(identity)
    places = [*([here, *here.neighbours()] if here else ()), *_places_of(copy)]
    had_copy = copy.home.exists()
    with exclusively():
        copy.empty()
        with suppress(OSError):
            if had_copy:
                write_json(copy.home / "ended.json", {"at": time.time()}, durable=False)
    return clear([each for each in places if Ledger.read(each.folder).login in (identity, "")])


def clear(places: list[Place]) -> list[str]:
    notices = []
    with exclusively():
        for place in {each.folder: each for each in places}.values():
            with suppress(Unusable):
                installer = Installer(place, Ledger.read(place.folder))
                notices += [*installer.uninstall(), *installer.remarks()]
    return notices


def forget_unused() -> None:
    for home in copies_home().glob("*"):
        age, allowed = (copy := Copy(home.name)).age()
        if (home / "checked.json").exists() and age > max(allowed, _UNUSED_SECONDS):
            forget(copy.login)
            shutil.rmtree(home, ignore_errors=True)


def _places_of(copy: Copy) -> list[Place]:
    places = [
        Place(client, Path(folder), Path(root) if root else None)
        for folder, (client, root) in copy.folders().items()
    ]
    for folder in first_format.folders_of(copy.login):
        for each in formats.every():
            if folder == each.home().resolve():
                places.append(Place(each.name, folder, None))
            elif folder.name == each.folder:
                places.append(Place(each.name, folder, folder.parent))
    return places
