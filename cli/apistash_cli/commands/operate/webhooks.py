"""`apistash webhooks`."""

from typing import Annotated

import typer

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    YesOption,
    group,
    hidden_input,
    listed,
    open_account,
)
from apistash_cli.remote.webhooks import receiver, tested
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

webhooks = group("Tell Slack, Teams or a server of your own about proposals and changes.")

Name = Annotated[str, typer.Argument(help="The webhook's name, such as reviews.")]
Events = Annotated[
    list[str] | None,
    typer.Option(
        "--events",
        metavar="EVENTS",
        help="What to send: proposals, comments, publishes or audit. At first, all but audit.",
    ),
]
Spaces = Annotated[
    list[str] | None,
    typer.Option(
        "--space",
        metavar="SPACE",
        help="Whose events: organization or team:NAME. By default, all that you manage.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="FORMAT", help="standard, slack or teams. By default, the host decides."
    ),
]


@webhooks.command()
def add(
    name: Name,
    events: Events = None,
    spaces: Spaces = None,
    format: Format = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a webhook. Its address is a secret, so it is asked for, or read from standard input."""
    at = open_account(account)
    to = receiver(hidden_input("Address"), at.api.url, format)
    at.admin(
        ops.webhooks.create(name=name, receiver=to, events=listed(events), spaces=listed(spaces))
    )
    _saved(at, name, to, f"Added '{name}'. Try it: apistash webhooks test {name}", as_json)


@webhooks.command()
def update(
    name: Name,
    events: Events = None,
    spaces: Spaces = None,
    address: Annotated[
        bool,
        typer.Option(
            "--address", help="Ask for its address again. You become its owner, with a new secret."
        ),
    ] = False,
    format: Format = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a webhook's events, spaces or address."""
    if format and not address:
        raise Failure("A format goes with an address, so pass --address too.")
    at = open_account(account)
    id = at.admin(ops.webhooks.get(name=name))["id"]
    to = receiver(hidden_input("Address"), at.api.url, format) if address else None
    request = ops.webhooks.update(
        name=name, id=id, receiver=to, events=listed(events), spaces=listed(spaces)
    )
    told = f"Changed '{name}'." if at.admin(request)["changed"] else "Nothing to change."
    _saved(at, name, to, told, as_json)


@webhooks.command("list")
def list_webhooks(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List the webhooks that you manage, and whether each works."""
    found = list(open_account(account).pages(ops.webhooks.list()))
    rows = (
        [w["name"], w["host"], w["events"], w["spaces"] or "all", w["state"], w["problem"]]
        for w in found
    )
    columns = ["webhook", "host", "events", "spaces", "state", "problem"]
    empty = "No webhooks. Add one with `apistash webhooks add`."
    output.listing(as_json, found, columns, rows, empty)


@webhooks.command()
def show(name: Name, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show a webhook, with its queue and its last failures."""
    webhook = open_account(account).admin(ops.webhooks.get(name=name))
    if as_json:
        output.print_json(webhook)
        return
    output.fields(
        [
            *_settings(webhook),
            ("State", f"{webhook['state']}. {webhook['problem']}".removesuffix(". ")),
            ("Delivered", output.when(webhook["delivered_at"])),
            ("Waiting", webhook["waiting"]),
            ("Next try", output.when(webhook["retry_at"])),
            ("Given up", webhook["given_up"]),
        ]
    )
    if failures := webhook["failures"]:
        output.say()
        rows = ([output.when(each["at"]), each["type"], each["problem"]] for each in failures)
        output.table(["failed", "event", "problem"], rows, "")


@webhooks.command("test")
def send_test(
    name: Name,
    wait: Annotated[
        int,
        typer.Option(min=0, max=600, metavar="SECONDS", help="How long to wait for the result."),
    ] = 90,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send a test message now. If it is accepted, the messages that wait follow it."""
    attempt = tested(open_account(account).admin, name, wait)
    if attempt is None:
        raise Failure(
            f"The server has not sent the test within {wait} seconds. `apistash webhooks show "
            f"{name}` shows any failure later, and the operator can run `apistash check`."
        )
    output.report(as_json, attempt, attempt["problem"] or "The receiver accepted the test.")
    if attempt["problem"]:
        raise typer.Exit(1)


@webhooks.command()
def delete(
    name: Name, yes: YesOption = False, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Delete a webhook, with its address and the messages that wait."""
    at = open_account(account)
    answer = at.api.sweep_after(at.admin(confirmed(at, ops.webhooks.delete(name=name), yes)))
    output.report(as_json, answer, f"Deleted '{name}'.")


def _settings(webhook: Json) -> list[tuple[str, object]]:
    return [
        ("Sends to", f"{webhook['host']} ({webhook['format']})"),
        ("Events", webhook["events"]),
        ("Spaces", webhook["spaces"] or "all"),
        ("Owner", webhook["owner"]),
    ]


def _saved(at: Account, name: str, to: Json | None, told: str, as_json: bool) -> None:
    webhook = at.admin(ops.webhooks.get(name=name))
    secret = to["signing_secret"] if to and webhook["format"] == "standard" else None
    if as_json:
        output.print_json(webhook | {"signing_secret": secret})
        return
    output.fields(_settings(webhook))
    if secret:
        output.fields([("Secret", secret)])
        output.note("The receiver checks signatures with that secret. It is not shown again.")
    output.say(told)
