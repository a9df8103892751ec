"""What an account will hold once a file is applied: what the file lists, and what stays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from apistash import Json
from apistash.models.specs import ConnectionSpec
from apistash_cli.files.desired import Desired, ItemKey, stored_key
from apistash_cli.files.state import State
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.sign_in import teams_of

K = TypeVar("K")


@dataclass(frozen=True)
class Outcome:
    workspace: Workspace
    listed: dict[ItemKey, Desired]
    # What is there, is not in the file, and is not pruned.
    stays: State
    # What `--prune` removes.
    goes: State
    # Each member's teams.
    members: dict[str, list[str]]

    def has_role(self, spec: ConnectionSpec) -> bool:
        """Whether a Connection will be able to start as the Agent that it is assigned."""
        if spec.assignment is None or "agents" not in spec.capabilities:
            return False
        space = self.workspace.label_of(spec.assignment.space)
        teams = (f"team:{team}" for team in self.teams_bound(spec))
        is_seen = space in (self.workspace.scope, f"user:{spec.user}", *teams)
        return is_seen and self._is_exposed(("agents", space, spec.assignment.name))

    def teams_bound(self, spec: ConnectionSpec) -> list[str]:
        if spec.user is None:
            return spec.teams
        teams = self.members[spec.user]
        return teams if spec.follow_teams else [team for team in spec.teams if team in teams]

    def _is_exposed(self, key: ItemKey) -> bool:
        item = self.listed.get(key)
        if item and item.exposed is not None:
            return item.exposed
        old = item.old if item else self.stays.items.get(key)
        return bool(old["exposed"]) if old else True


def outcome_of(workspace: Workspace, now: State, items: Iterable[Desired], prune: bool) -> Outcome:
    listed = {item.key: item for item in items}
    own = now.connections.get(now.caller["connection"], {})

    def divide(
        things: dict[K, Json], in_file: set[K], spared: object = None
    ) -> tuple[dict[K, Json], dict[K, Json]]:
        unlisted = {key: thing for key, thing in things.items() if key not in in_file}
        goes = {
            key: thing
            for key, thing in unlisted.items()
            if prune and thing[workspace.owner_flag] and key != spared
        }
        return {key: thing for key, thing in unlisted.items() if key not in goes}, goes

    stays, goes = replace(now), replace(now)
    stays.teams, goes.teams = divide(now.teams, set(workspace.teams))
    # The Connection that runs the apply would end with its member or its holder.
    users = {member.user for member in workspace.members}
    stays.members, goes.members = divide(now.members, users, own.get("user") or own.get("holder"))
    matched = {stored_key(item.old) for item in listed.values() if item.old}
    stays.items, goes.items = divide(now.items, matched)
    names = {connection.name for connection in workspace.connections}
    stays.connections, goes.connections = divide(now.connections, names, own.get("name"))
    members = {user: each["teams"] for user, each in stays.members.items()}
    members |= {member.user: teams_of(member, workspace, now) for member in workspace.members}
    return Outcome(workspace, listed, stays, goes, members)
