"""`approve` and `reject`: a person's decision on a version that a management tool saved."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SpaceOption,
    YesOption,
    open_account,
)
from apistash_cli.commands.references import Reference, located, place_of, shown
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

Version = Annotated[
    int | None, typer.Argument(help="By default, an agent's proposal, or else the active one.")
]
Digest = Annotated[
    str | None, typer.Option(help="Stop unless it still has this digest, from `show`.")
]


def add_approving(app: typer.Typer, type: ContentType) -> None:
    @app.command()
    def approve(
        name: Reference,
        version: Version = None,
        digest: Digest = None,
        space: SpaceOption = None,
        yes: YesOption = False,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Approve what an agent saved, with whatever it can run on a laptop, and serve it."""
        at, where = open_account(account), {"type": type, **located(type, name, space)}
        found = _version(at, where, version)
        if not digest and (parts := _runnable_parts(at, found)):
            listed = "".join(f"\n  {part}" for part in parts)
            output.confirm(
                f"Version {found['version']} lets laptops run:{listed}\nApprove it?", yes
            )
        answer = send_in_person(
            at.api,
            ops.content.approve(
                account=at.slug,
                **where,
                version=found["version"],
                expected_digest=digest or found["digest"],
            ),
            lambda: _approved(at, where, found["version"]),
        )
        told = f"Approved version {found['version']} of {shown(answer['item'])}."
        if id := answer.get("proposal"):
            told += f" It is not live yet: see `apistash proposals show {id}`."
        output.report(as_json, answer, told)

    if KINDS[type].unreviewed_change != "is proposed":
        return

    @app.command()
    def reject(
        name: Reference,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Turn down the version that an agent proposed. It stays in the history."""
        at, where = open_account(account), {"type": type, **located(type, name, space)}
        if not (version := at.admin(ops.content.get(**where))["item"]["waiting"]):
            raise Failure(f"No version of {name} waits for approval.")
        answer = at.admin(ops.content.reject(version=version, **where))
        output.report(as_json, answer, f"Rejected version {version} of {shown(answer['item'])}.")


def _approved(at: Account, where: Json, version: int) -> Json | None:
    """The answer, once the person has approved that version in the dashboard.

    There, publishing a proposal is a step of its own. This takes it for them.
    """
    item = at.admin(ops.content.get(**where))["item"]
    if item["version"] == version:
        return {"item": item, "changed": True} if item["vetted"] and not item["awaiting"] else None
    place = (item["type"], item["name"], version)
    for each in at.pages(ops.proposals.list(space=item["space"])):
        if (each["type"], each["name"], each["version"]) == place:
            if each["state"] == "approved":
                at.admin(ops.proposals.publish(proposal=each["id"]))
                return _approved(at, where, version)
            is_given = at.api.admin(ops.whoami()).get("user") in each["approvals"]
            return {"item": item, "changed": True, "proposal": each["id"]} if is_given else None
    raise Failure(f"Version {version} was rejected or replaced meanwhile.")


def _version(at: Account, where: Json, version: int | None) -> Json:
    found = at.admin(ops.content.get(version=version, **where))
    if version is None and (waiting := found["item"]["waiting"]):
        return at.admin(ops.content.get(version=waiting, **where))
    return found


def _runnable_parts(at: Account, found: Json) -> list[str]:
    where = place_of(found["item"])
    return list(at.admin(ops.content.runnable(version=found["version"], **where))["parts"])
