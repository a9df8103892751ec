"""`apistash update`."""

from typing import Annotated

import typer

from apistash import __version__
from apistash_cli.commands.options import YesOption
from apistash_cli.laptop import update as updates
from apistash_cli.remote import logins
from apistash_cli.system import output


def update(
    url: Annotated[
        str | None,
        typer.Argument(help="The server's address. By default, that of your login."),
    ] = None,
    reinstall: Annotated[
        bool, typer.Option("--reinstall", help="Install it even if the versions are equal.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Install the server's version of this command."""
    installer = updates.fetch(logins.checked_url(url) if url else logins.current().url)
    if installer.version == __version__ and not reinstall:
        output.say(f"apistash {__version__} is the version that {installer.url} has.")
        return
    place = updates.place_of_this_copy(installer)
    if updates.has_local_server():
        lost = "which has no `serve`, `invoke` or `init`"
        output.confirm(f"Replace this copy with the server's, {lost}?", yes)
    output.note(f"Replacing apistash {__version__} with {installer.version}, from {installer.url}.")
    updates.run(installer, place)
