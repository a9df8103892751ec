"""The options of the commands that save, and what they say when a save only became a proposal."""

from collections.abc import Sequence
from typing import Annotated

import typer

from apistash_cli.system import output

ProposeOption = Annotated[
    bool, typer.Option("--propose", help="Send the changes for review, and publish nothing.")
]
BypassOption = Annotated[
    str | None,
    typer.Option("--bypass", metavar="REASON", help="Publish without review. Only an admin may."),
]
OverwriteOption = Annotated[
    bool | None,
    typer.Option(
        "--overwrite/--fail-on-drift",
        help="Replace what was changed on the server. By default, such a change is kept.",
        show_default=False,
    ),
]


def tell_of_proposals(ids: Sequence[str]) -> None:
    if len(ids) == 1:
        output.note(
            f"That is only a proposal: nobody is served it until it is approved and published.\n"
            f"Read it with `apistash proposals show {ids[0]}`, "
            f"or try it yourself with `apistash proposals try {ids[0]}`.",
            "yellow",
        )
    elif ids:
        output.note(
            f"{len(ids):,} changes are only proposals: nobody is served them until they are "
            "approved and published. See `apistash proposals list`.",
            "yellow",
        )
