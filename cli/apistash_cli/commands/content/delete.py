"""`delete`, `deleted` and `undelete`, which every type of content has."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SearchOption,
    SpaceOption,
    YesOption,
    open_account,
)
from apistash_cli.commands.references import Reference, located, shown
from apistash_cli.commands.save_options import BypassOption, ProposeOption
from apistash_cli.remote.api import Refused
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

IdOption = Annotated[
    str | None,
    typer.Option("--id", help="Which of the deleted ones of that name, as `deleted` lists them."),
]


def add_deleting(app: typer.Typer, type: ContentType) -> None:
    @app.command()
    def delete(
        name: Reference,
        purge: Annotated[
            bool, typer.Option("--purge", help="Erase it at once, even if it is deleted already.")
        ] = False,
        id: IdOption = None,
        propose: ProposeOption = False,
        bypass: BypassOption = None,
        space: SpaceOption = None,
        yes: YesOption = False,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Delete one. For 30 days, `undelete` brings it back."""
        if id and not purge:
            raise Failure("--id names one that is deleted already. Pass --purge to erase it.")
        at, item = open_account(account), {"type": type, **located(type, name, space)}
        if id or (purge and not _exists(at, item)):
            answer = _purge(at, item | ({"id": id} if id else {}), yes)
        else:
            answer = _delete(at, item | {"purge": purge}, Saving(propose, bypass), yes)
        output.report(as_json, answer, _outcome(type, name, answer, purge=purge))

    @app.command()
    def deleted(
        space: SpaceOption = None,
        search: SearchOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """List those deleted in the last 30 days, newest first."""
        at = open_account(account)
        found = list(at.pages(ops.content.deleted(type=type, space=space, query=search)))
        rows = (
            [
                shown(i),
                output.when(i["deleted_at"]),
                i["deleted_by"],
                output.when(i["until"]),
                i["id"],
            ]
            for i in found
        )
        columns = ["name", "deleted", "by", "kept until", "id"]
        output.listing(as_json, found, columns, rows, f"No deleted {KINDS[type].noun}s.")

    @app.command()
    def undelete(
        name: Reference,
        id: IdOption = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Bring a deleted one back, with its history and assignments."""
        at, where = open_account(account), located(type, name, space)
        answer = at.admin(ops.content.undelete(type=type, id=id, **where))
        item = answer["item"]
        told = f"{shown(item)} is back, at version {item['version']}."
        output.report(as_json, answer, told if item["exposed"] else f"{told} It is not exposed.")
        if item["managed"] or item["in_space_file"]:
            output.warn("Unless its workspace file lists it, `apply --prune` deletes it again.")


def _exists(at: Account, item: Json) -> bool:
    try:
        at.admin(ops.content.history(limit=1, **item))
    except Refused as refused:
        if refused.code != "not_found":
            raise
        return False
    return True


def _delete(at: Account, request: Json, saving: Saving, yes: bool) -> Json:
    asked = confirmed(at, ops.content.delete(**request, **saving.asked), yes)
    answer = at.api.sweep_after(at.admin(asked))
    if saving.published_in_person(at.api, at.slug, answer):
        return answer | {"proposal": None}
    return answer


def _purge(at: Account, item: Json, yes: bool) -> Json:
    request = confirmed(at, ops.content.purge(**item), yes)

    def purged_in_the_dashboard() -> Json | None:
        kept = at.pages(ops.content.deleted(type=item["type"], query=item["name"]))
        return (
            None if any(each["id"] == request.fields["id"] for each in kept) else {"swept": False}
        )

    asked = request.but(account=at.slug)
    return at.api.sweep_after(send_in_person(at.api, asked, purged_in_the_dashboard))


def _outcome(type: ContentType, name: str, answer: Json, *, purge: bool) -> str:
    if id := answer.get("proposal"):
        return (
            f"Proposed to delete {name}. It is served until that is approved and published. "
            f"See `apistash proposals show {id}`."
        )
    told = [f"Deleted {name}."]
    if stranded := answer.get("stranded"):
        told.append(f"That strands the Connections assigned to it: {', '.join(stranded)}.")
    told.append(
        "It is erased." if purge else f"For 30 days, `apistash {type} undelete` brings it back."
    )
    return " ".join(told)
