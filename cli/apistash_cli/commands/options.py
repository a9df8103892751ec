"""The options that many commands share, and the account that they act on."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from apistash import Json
from apistash.operations import AdminRequest, ops
from apistash_cli.check.account import SLUG as CHECK_SLUG
from apistash_cli.remote import logins
from apistash_cli.remote.api import Api, Refused
from apistash_cli.system.disk import read_input, text_of
from apistash_cli.system.failure import Failure

AccountOption = Annotated[
    str | None,
    typer.Option(
        "--account",
        metavar="SLUG",
        envvar="APISTASH_ACCOUNT",
        help="The account to use, if you have several.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
]
SearchOption = Annotated[
    str | None,
    typer.Option("--search", metavar="TEXT", help="List only those that contain this text."),
]
MemberArgument = Annotated[str, typer.Argument(help="The member's e-mail address.")]
SpaceOption = Annotated[
    str | None,
    typer.Option(
        "--space", metavar="SPACE", help="Whose content: organization, team:NAME or user:EMAIL."
    ),
]


@dataclass(frozen=True)
class Account:
    """The admin API, with one account named in every request."""

    api: Api
    slug: str

    def admin(self, request: AdminRequest[Any]) -> Json:
        return self.api.admin(request.but(account=self.slug))

    def pages(self, request: AdminRequest[Any]) -> Iterator[Json]:
        return self.api.pages(request.but(account=self.slug))


def open_account(slug: str | None) -> Account:
    api = logins.api(slug)
    return Account(api, slug or only_account(api))


def as_person(at: Account) -> Account:
    """The same account, for a command that a person runs on their own behalf.

    The operator is no person. If its login also has a key for this account's agents, as the
    demo's has its developer's, that key is used.
    """
    login = logins.current(at.slug)
    if login.role == "operator" and login.connection_key and login.url == at.api.url:
        with suppress(Refused):  # the key has been revoked
            api = Api(login.url, login.connection_key)
            if api.admin(ops.whoami())["account"] == at.slug:
                return Account(api, at.slug)
    return at


def only_account(api: Api) -> str:
    """The key's account. It fails for an operator with none, or with several to choose from."""
    every = (each["account"] for each in api.pages(ops.accounts.list()))
    try:
        slugs = list(islice((slug for slug in every if not CHECK_SLUG.fullmatch(slug)), 11))
    except Refused as refusal:
        if refusal.code != "permission_denied":
            raise
        return str(api.admin(ops.whoami())["account"])  # a key with no rights can still propose
    if not slugs:
        raise Failure(
            "There is no account yet. Run `apistash apply FILE` or `apistash accounts create SLUG`."
        )
    if len(slugs) > 1:
        raise Failure(
            f"Pass --account with one of: {', '.join(slugs[:10])}{', ...' if slugs[10:] else ''}."
        )
    return str(slugs[0])


def group(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True)


def listed(values: list[str] | None) -> list[str] | None:
    """The values of an option that can be repeated or take commas. An empty string gives none."""
    if values is None:
        return None
    return list(
        dict.fromkeys(part.strip() for value in values for part in value.split(",") if part.strip())
    )


def hidden_input(what: str) -> str:
    """Asks for a secret, or reads it from a pipe. Other processes could see an argument."""
    if sys.stdin.isatty():
        typed = typer.prompt(what, hide_input=True, err=True)
    else:
        typed = text_of(read_input(64 * 1024), Path("standard input"))
    if not typed.strip():
        raise Failure(f"No {what.lower()} was given. Type it when asked, or pipe it in.")
    return str(typed).strip()
