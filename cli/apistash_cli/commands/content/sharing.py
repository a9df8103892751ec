"""The settings `optional` and `library`: their flags, `apistash TYPE set`, and who gets an item."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import ContentType
from apistash.models.space import Space
from apistash.operations import ops
from apistash_cli.commands.confirm import warned
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    SpaceOption,
    YesOption,
    open_account,
)
from apistash_cli.commands.references import Reference, located, shown
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

OptionalOption = Annotated[
    bool | None,
    typer.Option(
        "--optional/--no-optional",
        help="Sync only where a project or a person asks.",
        show_default=False,
    ),
]
LibraryOption = Annotated[
    bool | None,
    typer.Option(
        "--library/--no-library",
        help="Let people in other teams find and add it.",
        show_default=False,
    ),
]


def given(optional: bool | None, library: bool | None) -> dict[str, bool]:
    flags = {"optional": optional, "library": library}
    return {name: is_on for name, is_on in flags.items() if is_on is not None}


def who_gets(item: Json) -> str:
    """`item` has a `space`, and says whether it is `exposed`, `optional` and in the `library`."""
    space = Space.labelled(item["space"])
    people = {
        "organization": "everybody in the organization",
        "team": f"everybody in the team {space.name}",
    }.get(space.kind, space.name or "the account's owner")
    if not item["exposed"]:
        return "nobody, until it is exposed"
    is_lent = item["library"] and space.kind == "team"
    if item["optional"]:
        whose = "anybody in the organization" if is_lent else people.replace("every", "any", 1)
        return f"{whose}, only where they or their project ask for it"
    others = ", and anybody else who asks for it" if is_lent else ""
    return f"{people}, in every project{others}"


def add_setting(app: typer.Typer, type: ContentType) -> None:
    @app.command("set")
    def set_sharing(
        name: Reference,
        optional: OptionalOption = None,
        library: LibraryOption = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
        yes: YesOption = False,
    ) -> None:
        """Make one optional, or put it in the library."""
        if not (settings := given(optional, library)):
            raise Failure("Pass --optional, --no-optional, --library or --no-library.")
        at, item = open_account(account), {"type": type, **located(type, name, space)}
        answer = at.admin(warned(at, ops.content.set(**item).but(**settings), yes))
        told = f"{shown(answer['item'])} goes to {who_gets(answer['item'])}."
        output.report(as_json, answer, told)
