"""Commands that sign in, or make, save and replace the key that the others use."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.laptop import set_up
from apistash_cli.commands.new_key import Issue
from apistash_cli.commands.options import JsonOption, YesOption, group, hidden_input
from apistash_cli.laptop.sync import remove
from apistash_cli.remote import logins, saved_logins
from apistash_cli.remote.api import Api
from apistash_cli.remote.oauth import saved
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.remote.saved_logins import SavedLogin
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import short_id

operator = group("The deployment's operator key.")

_OPERATOR = "operator"


def init(
    stack: Annotated[str, typer.Option(metavar="NAME", help="The stack that `sam deploy` made.")],
    region: Annotated[
        str | None, typer.Option(help="The stack's region. By default, your AWS profile's.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="The AWS profile to use.")] = None,
    url: Annotated[
        str | None, typer.Option(help="The API's address, if it is not the stack's own.")
    ] = None,
    rotate: Annotated[
        bool,
        typer.Option("--rotate", help="Replace the operator key, if it is lost or has leaked."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a deployment's operator key with your AWS credentials, and save the login."""
    # Here, so that no other command waits for boto3 to load.
    from apistash_cli.remote.deployment import Deployment

    deployment = Deployment(stack, region, profile)
    address = logins.checked_url(url or deployment.url)

    def install(key_hash: str) -> None:
        if not deployment.install_operator_key(key_hash, replace=rotate):
            raise Failure(
                f"{stack} has an operator key already. Run `apistash login {address}` with it, "
                "or pass --rotate to replace it."
            )

    issue = Issue(
        address,
        _OPERATOR,
        f"The operator key of {address}",
        as_json,
        {"url": address},
        save_login=partial(_save_operator_key, address),
    )
    if not issue.finish_earlier_run():
        issue.run(install, replaces_login=True)
    output.note(f"Saved the login in {config_home()}. Next: apistash apply WORKSPACE.yaml")


def _save_operator_key(url: str, key: str) -> None:
    logins.save(logins.Login(url=url, key=key, role="operator"))


def login(
    url: Annotated[
        str,
        typer.Argument(
            help="https://HOST/o/ACCOUNT or an invitation link. To type a key, https://HOST."
        ),
    ],
    as_json: JsonOption = False,
    no_browser: Annotated[
        bool,
        typer.Option("--no-browser", help="Only print the address to open. Use this over SSH."),
    ] = False,
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Leave your clients' settings as they are.")
    ] = False,
) -> None:
    """Sign in through your browser, or save a key, and set up the hook in your clients."""
    address, _, invitation = url.partition("/invitation?code=")
    url, account = logins.checked_url(address), saved.split_address(address)[1]
    by_browser = f"To sign in by browser, give your account's address: {url}/o/ACCOUNT"
    if no_browser and not account:
        raise Failure(by_browser)
    if account:
        from apistash_cli.remote.oauth import flow  # its web server is slow to load

        new = flow.sign_in(url, account, invitation=invitation, open_browser=not no_browser)
        identity = SignedInApi(new, "access_token").admin(ops.whoami())
        flow.note_user(new["id"], identity.get("user", ""))
        logins.identify_saved_keys()
    else:
        if sys.stdin.isatty():
            output.note(by_browser)
        identity = _save_key(url)
    if not as_json:
        output.say(f"Logged in to {url} as {_who(identity)}.")
    hooked = [] if no_hooks else set_up.after_login(f"{url}/o/{identity.get('account')}")
    if as_json:
        output.print_json(identity | {"url": url, "hooks": hooked})
    if account and os.environ.get("APISTASH_KEY"):
        output.warn("APISTASH_KEY is set, and commands use it in place of this login.")


def _save_key(url: str) -> Json:
    key = logins.checked_key(hidden_input("Key"))
    identity = Api(url, key).admin(ops.whoami())
    account = identity.get("account") or ""
    logins.identify_saved_keys()
    logins.save(logins.Login(url=url, key=key, account=account, role=identity["role"]))
    for earlier in saved_logins.every():
        if earlier.sign_in and (earlier.url, earlier.account) == (url, account):
            _end(earlier)
    return identity


def logout(
    address: Annotated[
        str | None,
        typer.Argument(help="The login's address. By default, the login that is used here."),
    ] = None,
    every: Annotated[
        bool,
        typer.Option("--all", help="End every login, and forget the keys that `connect` made."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """End a sign-in or forget a saved key, and remove what was synced with it."""
    known = [login for login in saved_logins.every() if not login.is_local]
    if address:
        wanted = logins.checked_url(address), saved.split_address(address)[1]
        if not (ending := [login for login in known if login.fits(*wanted)]):
            raise Failure(f"You are not logged in to {address}.")
    else:
        ending = known if every else _in_use(known)
    for login in ending:
        _end(login)
    if every:
        for use, key in saved_logins.made_keys().items():
            _forget(short_id(saved_logins.server_of(use), key))
        saved_logins.made_keys_path().unlink(missing_ok=True)
    left = list(dict.fromkeys(login.address for login in known if login not in ending))
    told = (
        f"Logged out of {', '.join(dict.fromkeys(e.address for e in ending))}. " if ending else ""
    )
    told += f"You are still logged in to {', '.join(left)}." if left else "No login is saved now."
    output.report(as_json, {"logins": left}, told)


def _in_use(known: list[SavedLogin]) -> list[SavedLogin]:
    """The sign-in that commands use here, or else the keys that they use."""
    if not (known := logins.narrowed(known, None, Path())) or known[0].sign_in:
        return known[:1]
    return [
        each for each in known if not each.sign_in and each.fits(known[0].url, known[0].account)
    ]


def _end(login: SavedLogin) -> None:
    """Ends a login, and deletes what it synced.

    The login goes first, so that no session that starts meanwhile syncs with it again.
    """
    if login.sign_in:
        from apistash_cli.remote.oauth import flow

        flow.sign_out(login.key)
    else:
        login.path.unlink(missing_ok=True)
    _forget(login.identity)


def _forget(identity: str) -> None:
    for notice in remove.forget(identity):
        output.warn(notice)


def whoami(as_json: JsonOption = False) -> None:
    """Show which server commands use, and as whom."""
    api = logins.api()
    identity = api.admin(ops.whoami())
    output.report(as_json, identity | {"url": api.url}, f"{api.url} as {_who(identity)}")


@operator.command("rotate")
def rotate_operator_key(yes: YesOption = False, as_json: JsonOption = False) -> None:
    """Replace the operator key. The old one stops working at once."""
    old = logins.current()
    save = partial(logins.replace_key, old.key)
    issue = Issue(old.url, _OPERATOR, "The new operator key", as_json, save_login=save)
    if not issue.finish_earlier_run():
        output.confirm(f"Replace the operator key of {old.url}?", yes)
        api = old.api()
        issue.run(lambda hash: api.admin(ops.operator.rotate(key_hash=hash)), replaces_login=True)


def _who(identity: Json) -> str:
    if identity["role"] == "operator":
        return "the operator"
    led = f", who maintains {', '.join(identity['maintains'])}" if "maintains" in identity else ""
    if "user" in identity:
        rank = "an admin" if identity["role"] == "admin" else "a member"
        how = {"": "with the key of", "job": "as a job of"}.get(identity.get("login", ""))
        key = f", {how} '{identity['connection']}'" if how else ""
        return f"{identity['user']}, {rank} of {identity['account']}{led}{key}"
    kind = "admin Connection" if identity["role"] == "admin" else "Connection"
    plans = f", which plans for {', '.join(identity['plans'])}" if "plans" in identity else ""
    return f"the {kind} '{identity['connection']}' of {identity['account']}{plans}"
