"""`apistash serve` and `apistash invoke`: the real functions, on this machine."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apistash_cli.commands.options import JsonOption
from apistash_cli.remote import logins, saved_logins
from apistash_cli.system import output
from apistash_cli.system.homes import data_home

if TYPE_CHECKING:
    from apistash_cli.local.startup import Started

DEFAULT_PORT = 8765


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")
    ] = DEFAULT_PORT,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where data is kept. By default, your user data folder."),
    ] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Start without the demo company.")] = False,
    dynamodb_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Use this DynamoDB emulator instead of the embedded one."),
    ] = None,
    loopback_ca: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Let Custom Tools and webhooks call local HTTPS servers that this CA signed.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run apistash on this machine, with no AWS account."""
    # Here, so that no other command waits for moto and boto3 to load.
    from apistash_cli.local import server, startup, webhooks
    from apistash_cli.local.folder import Folder
    from apistash_cli.local.log import Log
    from apistash_cli.local.subscription import Subscription

    folder = Folder(data or Path(data_home()))
    listener = server.listen(port)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    log_path, terminal = folder.path / "server.log", sys.stdout
    # The functions log to standard output, as they do on Lambda.
    subscription = Subscription(folder.path)
    with Log(log_path, subscription.offer) as log, redirect_stdout(log):
        started = startup.start(
            folder,
            dynamodb_url and logins.checked_url(dynamodb_url, is_sent_keys=False),
            demo=not empty,
        )
        if loopback_ca:
            started.stack.allow_loopback_tools(loopback_ca.resolve())
        login = logins.Login(
            url=url,
            key=started.operator_key,
            connection_key=started.demo_key,
            folder=folder.path.resolve(),
        )
        try:
            logins.save_local(login)
        except OSError as error:
            output.warn(f"Other commands will need APISTASH_URL and APISTASH_KEY: {error}")
        subscription.deliver(started.stack)  # what the last run left
        with redirect_stdout(terminal):
            if as_json:
                print(json.dumps({"url": url, "key": started.operator_key}), flush=True)
            else:
                _welcome(url, started, folder.path, log_path)
        try:
            with subscription.running(started.stack), webhooks.running(started.stack):
                server.server_for(server.application(started.stack.invoke)).run([listener])
        except KeyboardInterrupt:
            output.note("Stopped.")


def _welcome(url: str, started: "Started", data: Path, log: Path) -> None:
    command = "uv run apistash" if "UV_RUN_RECURSION_DEPTH" in os.environ else "apistash"
    output.say(f"apistash is serving MCP at {url}/mcp\n", "bold green")
    output.fields([("Data", data), ("Log", log), ("Operator key", started.operator_key)])
    if started.demo_key:
        output.fields([("Demo key", f"{started.demo_key}  (the Connection 'laptop' of Tidewater)")])
        output.say("\nConnect a client, in your project:", "bold")
        output.say("  apistash connect   # sets up each coding client that is installed")
        output.say("\nOr give Claude Code the MCP server alone:", "bold")
        output.say(
            f"  claude mcp add --transport http apistash {url}/mcp "
            f'--header "Authorization: Bearer {started.demo_key}"'
        )
        output.say("\nOr try a call, in another terminal:", "bold")
        output.say(f"""  {command} call bootstrap '{{"primary_agent": true}}'""")
        output.say("\nThen bring your own agents, and look around:", "bold")
        output.say(f"  {command} push FOLDER\n  {command} dashboard")
    else:
        output.say("\nNext, in another terminal:", "bold")
        output.say(f"  {command} apply WORKSPACE.yaml")
    if (saved := next(iter(saved_logins.every()), None)) and saved.url != url:
        output.warn(
            f"Commands use your saved login, {saved.url}. For this server, set APISTASH_URL={url}"
        )
    output.say("\nCtrl+C stops it.", "dim")
    sys.stdout.flush()


def invoke(
    event: Annotated[
        Path, typer.Argument(help="An API Gateway event, such as events/mcp-bootstrap.json.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Run one event through its real handler, offline, on a fresh copy of the demo data."""
    from apistash_cli.local.events import run_event

    with redirect_stdout(sys.stderr):
        response = run_event(event)
    if as_json:
        output.print_json(response)
        return
    output.say(f"HTTP {response['statusCode']}", "bold")
    is_json = response["headers"].get("content-type") == "application/json"
    output.say(
        json.dumps(json.loads(response["body"]), indent=2, ensure_ascii=False)
        if is_json
        else response["body"]
    )
