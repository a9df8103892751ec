"""What an account will hold once a file is applied: what the file lists, and what stays."""

from dataclasses import dataclass
from typing import TypeVar

from apistash.models.definitions.by_type import DEFINITIONS
from apistash_cli.files.workspace.model import Placed, Workspace
from apistash_cli.files.workspace.state import ItemKey, State
from apistash_cli.remote.api import Json

K = TypeVar("K")


@dataclass(frozen=True)
class Outcome:
    workspace: Workspace
    listed: dict[ItemKey, Placed]
    # What is there, is not in the file, and is not pruned.
    stays: State
    goes: State

    def owns(self, item: Json) -> bool:
        """Whether this kind of file, the account's or a space's, listed the item last."""
        return _owns(self.workspace, item)

    def exposed(self, key: ItemKey, now: State) -> bool:
        spec = self.listed.get(key)
        if spec and spec.exposed is not None:
            return spec.exposed
        return bool(now.items[key]["exposed"]) if key in now.items else True


def label_of(workspace: Workspace, space: str | None) -> str:
    return space or workspace.space or workspace.scope


def key_of(workspace: Workspace, spec: Placed) -> ItemKey:
    return spec.content_type, label_of(workspace, spec.space), spec.name


def _owns(workspace: Workspace, thing: Json) -> bool:
    return bool(thing.get("in_space_file" if workspace.space else "managed"))


def outcome_of(workspace: Workspace, now: State, prune: bool, reclaim: bool = False) -> Outcome:
    """The account's file leaves alone what a space's own file lists, but for `reclaim`."""
    specs = (spec for type in DEFINITIONS for spec in workspace.content(type))
    listed = {key_of(workspace, spec): spec for spec in specs}
    if not (workspace.space or reclaim):
        for key, item in now.items.items():
            if item.get("in_space_file"):
                listed.pop(key, None)
    own = now.connections.get(now.caller["connection"], {})

    def divide(
        things: dict[K, Json], in_file: set[K], spared: object = None
    ) -> tuple[dict[K, Json], dict[K, Json]]:
        unlisted = {key: thing for key, thing in things.items() if key not in in_file}
        goes = {
            key: thing
            for key, thing in unlisted.items()
            if prune and _owns(workspace, thing) and key != spared
        }
        return {key: thing for key, thing in unlisted.items() if key not in goes}, goes

    stays, goes = State(now.caller), State(now.caller)
    stays.teams, goes.teams = divide(now.teams, set(workspace.teams))
    # Removing its member would end the Connection that runs the apply, as surely as revoking it.
    users = {member.user for member in workspace.members}
    stays.members, goes.members = divide(now.members, users, own.get("user"))
    stays.items, goes.items = divide(now.items, set(listed))
    names = {connection.name for connection in workspace.connections}
    stays.connections, goes.connections = divide(now.connections, names, own.get("name"))
    return Outcome(workspace, listed, stays, goes)
