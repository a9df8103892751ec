"""`apistash sync`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash_cli.commands.laptop import syncing
from apistash_cli.commands.options import JsonOption

DirOption = Annotated[
    Path, typer.Option("--dir", exists=True, file_okay=False, help="The project.")
]
UserOption = Annotated[bool, typer.Option("--user", help="Every project of yours, not just one.")]
ClientOption = Annotated[
    str | None,
    typer.Option("--client", metavar="CLIENT", help="By default, each that is connected here."),
]


def sync(
    client: ClientOption = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    accept: Annotated[
        bool, typer.Option("--accept-role", help="Let this project's role override your key's.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Bring a client's role, Rules, subagents, skills and commands up to date, as the hook does."""
    raise typer.Exit(syncing.run(client, folder, user=user, accept=accept, as_json=as_json))
