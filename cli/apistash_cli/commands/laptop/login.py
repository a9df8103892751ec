"""Commands that sign in, or make, save and replace the key that the others use."""

import os
import sys
from functools import partial
from typing import Annotated

import typer

from apistash_cli.commands.options import JsonOption, YesOption, group, hidden_input
from apistash_cli.commands.people.new_key import Issue
from apistash_cli.remote import logins
from apistash_cli.remote.api import Api, Json
from apistash_cli.remote.oauth import saved
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

operator = group("The deployment's operator key.")

_OPERATOR = "operator"


def init(
    stack: Annotated[str, typer.Option(metavar="NAME", help="The stack that `sam deploy` made.")],
    region: Annotated[
        str | None, typer.Option(help="By default, that of your AWS settings.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="An AWS profile.")] = None,
    url: Annotated[
        str | None, typer.Option(help="The API's address, if it is not the stack's own.")
    ] = None,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Replace the operator key that it has.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a deployment's operator key with your AWS credentials, and save the login."""
    from apistash_cli.remote.deployment import (
        Deployment,  # so that no other command waits for boto3
    )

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
        save_login=lambda key: logins.save(logins.Login(url=address, key=key)),
    )
    if not issue.finish_earlier_run():
        issue.run(install, replaces_login=True)
    _sign_out()
    output.note(f"Saved the login in {logins.saved_path()}. Next: apistash apply WORKSPACE.yaml")


def login(
    url: Annotated[
        str,
        typer.Argument(help="https://HOST/o/ACCOUNT, or an invitation. For a key, https://HOST."),
    ],
    as_json: JsonOption = False,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address to open, as over SSH.")
    ] = False,
) -> None:
    """Sign in through your browser. Or save a key, which is asked for or read from a pipe."""
    address, _, invitation = url.partition("/invitation?code=")
    url, account = logins.checked_url(address), saved.split_address(address)[1]
    if account:
        from apistash_cli.remote.oauth import flow  # so that no other command waits for Authlib

        flow.sign_in(url, account, invitation=invitation, open_browser=not no_browser)
        identity = SignedInApi(saved.load() or {}, "access_token").admin("whoami")
        output.report(as_json, identity | {"url": url}, f"Logged in to {url} as {_who(identity)}.")
        if os.environ.get("APISTASH_KEY"):
            output.warn("APISTASH_KEY is set, and commands use it in place of this login.")
        return output.note("Next, in a project: apistash connect CLIENT")
    by_browser = f"To sign in by browser, give your account's address: {url}/o/ACCOUNT"
    if no_browser:
        raise Failure(by_browser)
    if sys.stdin.isatty():
        output.note(by_browser)
    return _save_key(url, as_json)


def _save_key(url: str, as_json: bool) -> None:
    key = logins.checked_key(hidden_input("Key"))
    identity = Api(url, key).admin("whoami")
    _sign_out()
    earlier = logins.load(logins.saved_path())
    if identity["role"] == "connection" and earlier and earlier.url == url:
        # It administers nothing, so the saved key stays for administration.
        logins.save(earlier.model_copy(update={"connection_key": key}))
    else:
        logins.save(logins.Login(url=url, key=key))
    output.report(as_json, identity | {"url": url}, f"Logged in to {url} as {_who(identity)}.")


def logout(as_json: JsonOption = False) -> None:
    """End the sign-in, or else forget the saved key. Commands then use the local server."""
    if _sign_out() and logins.saved_path().exists():
        told = "Signed out. Commands use the key that you saved earlier; `logout` again forgets it."
        return output.report(as_json, {}, told)
    logins.saved_path().unlink(missing_ok=True)
    return output.report(as_json, {}, "No login is saved now.")


def _sign_out() -> bool:
    """Ends the login by browser, if there is one. It would otherwise come before a saved key."""
    if signed_in := saved.path().exists():
        from apistash_cli.remote.oauth import flow

        flow.sign_out()
    return signed_in


def whoami(as_json: JsonOption = False) -> None:
    """Show which server and key commands use."""
    api = logins.api()
    identity = api.admin("whoami")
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
        issue.run(lambda hash: api.admin("operator/rotate", key_hash=hash), replaces_login=True)


def _who(identity: Json) -> str:
    if identity["role"] == "operator":
        return "the operator"
    led = f", who maintains {', '.join(identity['maintains'])}" if identity["maintains"] else ""
    if identity.get("login") or identity["user"]:
        rank = "an admin" if identity["role"] == "admin" else "a member"
        key = "" if identity.get("login") else f", with the key of '{identity['connection']}'"
        user = identity.get("user", identity["connection"])
        return f"{user}, {rank} of {identity['account']}{led}{key}"
    kind = "admin Connection" if identity["role"] == "admin" else "Connection"
    plans = f", which plans for {', '.join(identity['plans'])}" if identity["plans"] else ""
    return f"the {kind} '{identity['connection']}' of {identity['account']}{plans}"
