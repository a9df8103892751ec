"""`apistash proposals`."""

from typing import Annotated, Any

import typer

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.operations import AdminRequest, ops
from apistash_cli.commands.confirm import warned
from apistash_cli.commands.content.proposal_report import (
    change_of,
    next_step,
    print_detail,
    reach_of,
    state_of,
    trial_of,
)
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SpaceOption,
    YesOption,
    as_person,
    group,
    open_account,
)
from apistash_cli.commands.references import shown
from apistash_cli.commands.save_options import BypassOption
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

proposals = group("Changes that are saved and not yet served: review, try and publish them.")

Id = Annotated[str, typer.Argument(metavar="ID", help="One revision, as `list` shows it.")]
Comment = Annotated[str | None, typer.Option(metavar="TEXT", help="Add this comment too.")]

_LIVE_ALREADY = "The active version has this change already, so the proposal is closed."


@proposals.command("list")
def list_proposals(
    space: SpaceOption = None,
    closed: Annotated[
        bool, typer.Option("--closed", help="Those that ended in the last 90 days.")
    ] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the open proposals that you wrote, can review or are trying, oldest first."""
    pages = open_account(account).pages(ops.proposals.list(space=space, closed=closed))
    found = sorted(pages, key=lambda each: each["at"])
    rows = (
        [
            p["id"],
            KINDS[p["type"]].noun,
            shown(p),
            change_of(p),
            p["author"],
            state_of(p),
            trial_of(p),
        ]
        for p in found
    )
    columns = ["id", "type", "name", "change", "author", "state", "on trial for"]
    output.listing(as_json, found, columns, rows, "No proposals.")


@proposals.command()
def show(id: Id, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show what a proposal changes, who will get it, and what was said of it."""
    detail = open_account(account).admin(ops.proposals.get(proposal=id))
    if (latest := detail["proposal"]["id"]) != id:
        output.warn(f"{id} has been revised. This is {latest}.")
    if as_json:
        output.print_json(detail.pop("proposal") | detail)
    else:
        print_detail(detail)


@proposals.command()
def approve(
    id: Id, comment: Comment = None, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Approve exactly this revision. That does not publish it."""
    at = open_account(account)
    request = {"account": at.slug, "proposal": id} | ({"comment": comment} if comment else {})
    proposal = send_in_person(
        at.api, ops.proposals.approve(**request), lambda: _approved(at, request)
    )
    _report(as_json, proposal, f"Approved {id}. {next_step(proposal['proposal'])}".strip())


def _approved(at: Account, request: Json) -> Json | None:
    """The answer, once the person has approved it in the dashboard."""
    id = request["proposal"]
    proposal = at.admin(ops.proposals.get(proposal=id))["proposal"]
    if proposal["id"] != id:
        raise Failure(f"It has been revised meanwhile. Read {proposal['id']} first.")
    is_open = proposal["state"] in ("open", "approved")
    if at.api.admin(ops.whoami()).get("user") in proposal["approvals"]:
        if is_open and "comment" in request:
            return at.api.admin(ops.proposals.comment(**request))
        return {"proposal": proposal, "changed": True}
    if not is_open:
        raise Failure(f"It has been {proposal['state']} meanwhile.")
    return None


@proposals.command()
def reject(
    id: Id,
    comment: Comment = None,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a proposal down, and end its trial."""
    answer = _end(open_account(account), ops.proposals.reject(proposal=id, comment=comment), yes)
    _report(as_json, answer, f"Rejected {id}.")


@proposals.command()
def withdraw(
    id: Id,
    comment: Comment = None,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back a proposal of your own, and end its trial."""
    author = as_person(at := open_account(account))
    if (
        author != at
        and at.admin(ops.proposals.get(proposal=id))["proposal"]["author"] == "operator"
    ):
        author = at
    answer = _end(author, ops.proposals.withdraw(proposal=id, comment=comment), yes)
    _report(as_json, answer, f"Withdrew {id}.")


def _end(at: Account, request: AdminRequest[Any], yes: bool) -> Json:
    return at.admin(warned(at, request, yes))


@proposals.command()
def publish(
    id: Id,
    bypass: BypassOption = None,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make an approved proposal the active version, for everybody."""
    at = open_account(account)
    warned(at, ops.proposals.publish(proposal=id), yes)
    answer = send_in_person(
        at.api,
        ops.proposals.publish(
            account=at.slug, proposal=id, **({"bypass": bypass} if bypass else {})
        ),
    )
    if (now := answer["proposal"])["state"] == "withdrawn":
        _report(as_json, answer, _LIVE_ALREADY)
        return
    if now["state"] != "published":
        merged = f"Another version went live since, so the two were merged as {now['id']}."
        _report(as_json, answer, f"Not published. {merged} {next_step(now)}")
        raise typer.Exit(1)
    result = "deleted" if now["deletes"] else f"at version {now['version']}"
    _report(as_json, answer, f"Published. {shown(now)} is {result}.")


@proposals.command("try")
def try_out(
    id: Id,
    team: Annotated[
        str | None, typer.Option("--team", metavar="TEAM", help="Once approved: this team too.")
    ] = None,
    percent: Annotated[
        int | None, typer.Option(metavar="N", help="Once approved: this share of people.")
    ] = None,
    stop: Annotated[bool, typer.Option("--stop", help="End the trial, for everybody.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a proposal to some callers. With no option, to your own Connections."""
    if (team is not None) + (percent is not None) + stop > 1:
        raise Failure("Pass only one of --team, --percent and --stop.")
    team = team and team.removeprefix("team:")
    at = open_account(account)
    answer = at.admin(ops.proposals.try_(proposal=id, team=team, percent=percent, stop=stop))
    who = "" if as_json or stop else reach_of(at.admin(ops.proposals.get(proposal=id)))
    told = f"From their next call, {id} is served to {who}." if who else f"Nobody is served {id}."
    _report(as_json, answer, told)


@proposals.command("comment")
def add_comment(
    id: Id,
    text: Annotated[str, typer.Argument(help="What to say.")],
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Comment on a proposal."""
    answer = open_account(account).admin(ops.proposals.comment(proposal=id, comment=text))
    _report(as_json, answer, f"Commented on {id}.")


@proposals.command()
def update(id: Id, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Merge the active version into an outdated proposal. The result needs approving again."""
    answer = open_account(account).admin(ops.proposals.update(proposal=id))
    if (now := answer["proposal"])["state"] == "withdrawn":
        _report(as_json, answer, _LIVE_ALREADY)
        return
    merged = f"Merged as {now['id']}. {next_step(now)}"
    _report(as_json, answer, merged if answer["changed"] else f"{id} is up to date.")


def _report(as_json: bool, answer: Json, message: str) -> None:
    output.report(as_json, answer["proposal"] | {"changed": answer["changed"]}, message)
