"""Compares a workspace file's `sign_in` with the account's, and applies its mapped teams."""

from apistash import Json
from apistash.models.sign_in_spec import SignInSpec
from apistash.models.specs import MemberSpec
from apistash_cli.files.state import State
from apistash_cli.files.workspace.model import Workspace


def wanted(file: Workspace) -> Json | None:
    """The settings as the server would show them. None if the file leaves them as they are."""
    if file.sign_in is None:
        return None
    settings: Json = file.sign_in.as_json()
    for role in settings["assignments"]:
        role["agent"]["space"] = file.label_of(role["agent"].get("space"))
    return settings


def differing(settings: Json, now: State) -> list[str]:
    """The fields to change. Equal settings are sent too if they point at something deleted."""
    old = now.sign_in.get("sign_in") or SignInSpec().as_json()
    fields = [name for name in {**settings, **old} if settings.get(name) != old.get(name)]
    return fields or (["references"] if now.sign_in.get("dangling") else [])


def teams_of(member: MemberSpec, file: Workspace, now: State) -> list[str]:
    """A member's teams after an apply. The file sets a mapped team only for a new member."""
    if (old := now.members.get(member.user)) is None:
        return member.teams
    settings = wanted(file) or now.sign_in.get("sign_in", {})
    mapped = set(settings.get("groups", {}).values())
    kept = [team for team in old["teams"] if team in mapped]
    return [team for team in member.teams if team not in mapped] + kept
