"""`apistash dashboard`."""

import webbrowser
from typing import Annotated

import typer

from apistash_cli.commands.options import JsonOption
from apistash_cli.remote import logins
from apistash_cli.system import output


def dashboard(
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Open the dashboard, signed in through a link that works once."""
    api = logins.api()
    url = api.url + api.result_of("/dashboard/link", {})["path"]
    what = "This link signs in once, and soon expires" if "?pass=" in url else "Open this address"
    output.report(as_json, {"url": url}, f"{what}:\n  {url}")
    if not (no_open or as_json):
        webbrowser.open(url)
