"""`apistash sign-in` and `apistash members invite`."""

from typing import Annotated

import typer
import yaml

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    MemberArgument,
    YesOption,
    group,
    hidden_input,
    open_account,
)
from apistash_cli.commands.people import scim
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

sign_in = group("How people sign in, and who is signed in.")

UserOption = Annotated[
    str | None, typer.Option("--user", metavar="EMAIL", help="Only this member's.")
]

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


def invite(
    user: MemberArgument, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Make a link that signs a member in once, for an account with no identity provider."""
    at = open_account(account)
    answer = at.admin(ops.members.invite(user=user))
    url = at.api.url + answer["path"]
    told = (
        f"Send {user} this link. It works once, within seven days:\n  {url}\n"
        "They open it in a browser, or run `apistash login` with it, in quotes."
    )
    output.report(as_json, {"url": url, "expires": answer["expires"]}, told)


@sign_in.command()
def show(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show the settings, and the addresses that people and your identity provider need."""
    at = open_account(account)
    view, address = at.admin(ops.sign_in.get()), f"{at.api.url}/o/{at.slug}"
    if as_json:
        return output.print_json(view | {"address": address, "redirect_uri": f"{address}/callback"})
    output.fields([("address", address), ("redirect URI", f"{address}/callback")])
    output.fields([("secret set", view["has_secret"])])
    settings = {name: value for name, value in view["sign_in"].items() if value}
    return output.say(yaml.safe_dump({"sign_in": settings}, sort_keys=False, allow_unicode=True))


@sign_in.command()
def secret(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Set the identity provider's client secret. It is asked for, or read from a pipe."""
    answer = open_account(account).admin(
        ops.sign_in.set_secret(value=hidden_input("Client secret"))
    )
    output.report(as_json, answer, "Set the client secret. Next: apistash sign-in check")


@sign_in.command()
def check(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Try the identity provider's settings from the server, and say what is wrong."""
    at = open_account(account)
    report = at.api.result_of(f"/o/{at.slug}/check", {})
    failed = any(finding["result"] == "error" for finding in report["findings"])
    if as_json:
        output.print_json(report | {"ok": not failed})
    for each in [] if as_json else report["findings"]:
        output.say(
            f"{each['result']:<8} {each['check']:<9} {each['detail']}", _STYLES[each["result"]]
        )
    if failed:
        raise typer.Exit(1)
    output.note(f"People sign in with: apistash login {report['address']}")


@sign_in.command("list")
def list_sign_ins(
    user: UserOption = None, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """List your sign-ins or, for an admin, everybody's."""
    found = list(open_account(account).pages(ops.sign_ins.list(user=user)))
    rows = (
        [e["sign_in"], e["user"], _client(e), output.when(e["renewed"]), output.when(e["ends"])]
        for e in found
    )
    columns = ["id", "member", "client", "renewed", "ends"]
    output.listing(as_json, found, columns, rows, "Nobody is signed in.")


@sign_in.command()
def end(
    id: Annotated[
        str | None, typer.Argument(help="A sign-in's ID, from `apistash sign-in list`.")
    ] = None,
    user: Annotated[
        str | None, typer.Option("--user", metavar="EMAIL", help="End all of this member's.")
    ] = None,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """End one sign-in, or all of a member's. They can sign in again, unless suspended."""
    if not (id or user):
        raise Failure("Give a sign-in's ID from `apistash sign-in list`, or --user EMAIL.")
    at = open_account(account)
    found = [e for e in at.pages(ops.sign_ins.list(user=user)) if id in (None, e["sign_in"])]
    if id and not found:
        raise Failure(f"There is no sign-in {id}. It may have ended already.")
    found.sort(key=lambda each: each["current"])  # this command's own goes last
    if found:
        output.confirm(f"End, for {found[0]['user']}: {', '.join(map(_client, found))}?", yes)
    for each in found:
        at.admin(ops.sign_ins.end(user=each["user"], sign_in=each["sign_in"]))
    ended = [each["sign_in"] for each in found]
    output.report(as_json, {"ended": ended}, f"Ended {output.count(len(ended), 'sign-in')}.")


@sign_in.command()
def unbind(
    user: MemberArgument,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Unlink a member from their user at the identity provider, if that was made again."""
    at = open_account(account)
    output.confirm(
        f"Let whoever next signs in as {user} become that member, with all they own?", yes
    )
    answer = at.admin(ops.members.unbind(user=user))
    output.report(as_json, answer, "Unbound." if answer["changed"] else "Nothing to change.")


sign_in.command("scim-token")(scim.token)
sign_in.command("scim-groups")(scim.groups)
sign_in.command("sync-teams")(scim.sync_teams)


def _client(entry: Json) -> str:
    named = " · ".join(filter(None, (entry["client"], entry["device"])))
    return f"{named} (this one)" if entry["current"] else named
