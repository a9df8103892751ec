"""The changes to teams, members, Connections and review that a workspace file calls for."""

from collections.abc import Iterator
from typing import Any

from apistash import Json
from apistash.models.specs import ConnectionSpec, MemberSpec
from apistash.operations import AdminRequest, ops
from apistash_cli.files.breaks import LOSES_ROLE
from apistash_cli.files.change import Action, Change
from apistash_cli.files.state import State
from apistash_cli.files.workspace.outcome import Outcome


def teams_and_members(outcome: Outcome, now: State) -> Iterator[Change]:
    file = outcome.workspace
    for name in file.teams:
        yield from _put(
            "team", name, ops.teams.put(account=file.account, name=name), now.teams.get(name), []
        )
    for member in file.members:
        yield from _member(member, outcome, now)


def _member(spec: MemberSpec, outcome: Outcome, now: State) -> Iterator[Change]:
    def live(teams: list[str]) -> list[str]:
        return sorted(team for team in teams if team not in outcome.goes.teams)

    teams = live(outcome.members[spec.user])
    spec, old = spec.but(teams=teams, maintains=sorted(spec.maintains)), now.members.get(spec.user)
    request, fields = spec.model_dump(), []
    if old:
        old = old | {name: live(old.get(name, [])) for name in ("teams", "maintains")}
        fields = [name for name in request if request[name] != old.get(name)]
    request["account"] = outcome.workspace.account
    yield from _put("member", spec.user, ops.members.put(**request), old, fields)


def review(outcome: Outcome, now: State) -> Iterator[Change]:
    file = outcome.workspace
    if file.review is None:
        return
    gone = {f"team:{name}" for name in outcome.goes.teams}
    old = {space: approvals for space, approvals in now.review.items() if space not in gone}
    new = {each.space: each.approvals for each in file.review}
    if fields := [space for space in new | old if new.get(space) != old.get(space)]:
        removed = [space for space in old if space not in new]
        yield Change(
            "update",
            "review",
            file.account,
            ops.review.set(
                account=file.account, spaces=[each.model_dump() for each in file.review]
            ),
            fields,
            removed,
        )


def connections(outcome: Outcome, now: State) -> Iterator[Change]:
    for spec in outcome.workspace.connections:
        yield from _connection(spec, outcome, now.connections.get(spec.name))


def _connection(spec: ConnectionSpec, outcome: Outcome, old: Json | None) -> Iterator[Change]:
    file, name, request = outcome.workspace, spec.name, spec.model_dump(mode="json")
    account: Json = {"account": file.account}
    if spec.assignment:
        request["assignment"]["space"] = file.label_of(spec.assignment.space)
    if old and _must_be_replaced(old, spec, outcome):
        yield Change("delete", "connection", name, ops.connections.revoke(**account, name=name))
        old = None
    if old is None:
        yield from _put("connection", name, ops.connections.create(**request, **account), None, [])
        return
    unordered = ("teams", "capabilities", "plans")
    wanted = request | {each: sorted(request[each]) for each in unordered}
    old = {"plans": []} | old
    fields = [each for each in wanted if wanted[each] != old[each]]
    if old["assignment_deleted"] and "assignment" not in fields:
        fields.append("assignment")
    had_role = old["assignment"] and old["state"] == "active" and not old["assignment_problems"]
    for change in _put(
        "connection", name, ops.connections.update(name=name, **account).but(**request), old, fields
    ):
        # The server would judge this without the teams and Agents that come before it.
        if fields and had_role and not outcome.has_role(spec):
            told = "It loses its assigned role:"
            change.breaks.append({"kind": LOSES_ROLE, "message": told, "names": [name], "more": 0})
        yield change


def _must_be_replaced(old: Json, spec: ConnectionSpec, outcome: Outcome) -> bool:
    """A key that left with its member must not work again. Only a new Connection gets a key."""
    is_leaving = (old["user"] or old["holder"]) in outcome.goes.members
    return old["state"] == "member_left" or is_leaving or bool(old["trust"] and not spec.trust)


def _put(
    kind: str, name: str, request: AdminRequest[Any], old: Json | None, fields: list[str]
) -> Iterator[Change]:
    """The change, if any, that makes a thing as the file says and marks it as the file's."""
    if old is None or fields or not old["managed"]:
        action: Action = "create" if old is None else "update" if fields else "adopt"
        yield Change(action, kind, name, request.but(managed=True), fields)
