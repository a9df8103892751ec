"""`apistash propose`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash_cli.clients.marks import is_synced
from apistash_cli.commands.content import propose_input
from apistash_cli.commands.content.diff_output import print_differences
from apistash_cli.commands.content.proposal_report import IN_GIT, page_of
from apistash_cli.commands.content.proposing import Proposing
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    SpaceOption,
    as_person,
    open_account,
)
from apistash_cli.commands.references import shown
from apistash_cli.files.propose import given
from apistash_cli.files.propose.edit import Clashing, Edit, send
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def propose(
    why: Annotated[
        str, typer.Option("--message", "-m", metavar="WHY", help="What its reviewers should know.")
    ],
    name: Annotated[
        str | None, typer.Argument(help="name or TEAM/name. By default, the file that you edited.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(metavar="PATH", exists=True, help="Send this file, or a skill's folder."),
    ] = None,
    in_editor: Annotated[
        bool, typer.Option("--edit", help="Open your editor, even if you edited a synced file.")
    ] = False,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Offer a change to anything that you are served, or a new item. It needs no rights."""
    if not why.strip():
        raise Failure("Say why with -m, for its reviewers.")
    if in_editor and (file or not name):
        raise Failure("--edit needs the item's name, and no --file.")
    path = file and file.resolve()
    proposing = Proposing(
        as_person(open_account(account)), path.parent if path and is_synced(path) else Path()
    )
    if file:
        edit = propose_input.of_file(proposing, file, name, space)
    elif name:
        subject = propose_input.existing(proposing, name, space)
        if not in_editor and (found := proposing.edits(subject)):
            edit = found[0]
        else:
            file = propose_input.opened_in_editor(proposing, subject)
            edit = propose_input.of_draft(file)
    else:
        edit = propose_input.only_one(proposing, proposing.edits())
    is_draft = file and given.is_draft(file)
    try:
        answer = proposed(proposing, edit, why)
    except Failure as failure:
        if file and is_draft:
            raise Failure(f"{failure}\n{propose_input.how_to_send(file)}") from None
        raise
    if file and is_draft:
        given.discard(file)
    _report(proposing, answer, as_json)


def proposed(proposing: Proposing, edit: Edit, why: str) -> Json:
    at, start = proposing.at, proposing.start_of(edit.subject)
    try:
        answer = send(at.api, at.slug, edit, why, start)
    except Clashing as clash:
        raise Failure(
            f"{clash}, so nothing was proposed. To make your change on what the server has, run "
            f"`apistash propose {edit.subject} --edit -m WHY`."
        ) from None
    if start and start.answer["proposal"] and not start.answer["holds_proposal"]:
        output.warn(f"This replaces {start.answer['proposal']}, which could not be merged with it.")
    proposing.note_sent(edit.subject)
    return answer


def _report(proposing: Proposing, answer: Json, as_json: bool) -> None:
    at, proposal = proposing.at, answer["proposal"]
    id, detail = proposal["id"], at.admin(ops.proposals.get(proposal=proposal["id"]))
    url = page_of(at, id)
    if as_json:
        more = {"changed": answer["changed"], "url": url, "in_git": detail["in_git"]}
        output.print_json(proposal | more)
        return
    kind = KINDS[proposal["type"]]
    what = f"{'a change to the' if proposal['base'] else 'the new'} {kind.noun} {shown(proposal)}"
    output.say(f"Proposed {what} as {id}{'' if answer['changed'] else ' already'}.", "bold")
    if proposal["base"]:
        print_differences(detail["differences"], kind.type)
    output.say(f"\nIt goes live once a maintainer has approved and published it: {url}")
    if detail["in_git"]:
        output.say(IN_GIT)
