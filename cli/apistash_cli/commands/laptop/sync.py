"""`apistash sync`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash_cli.commands.laptop import syncing
from apistash_cli.commands.options import JsonOption

DirOption = Annotated[
    Path,
    typer.Option(
        "--dir", exists=True, file_okay=False, metavar="DIR", help="The project's folder."
    ),
]
UserOption = Annotated[
    bool, typer.Option("--user", help="For all your folders, and not for one project.")
]
ClientOption = Annotated[
    str | None,
    typer.Option(
        "--client", metavar="CLIENT", help="Only this one. By default, every connected client."
    ),
]


def sync(
    client: ClientOption = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    accept: Annotated[
        bool,
        typer.Option(
            "--accept-role", help="Use this project's role, even if your key is assigned another."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Bring a client's role, Rules, subagents, skills and commands up to date, as the hook does."""
    raise typer.Exit(syncing.run(client, folder, user=user, accept=accept, as_json=as_json))
