"""A space's own workspace file, which lists that space's content and nothing else."""

from collections.abc import Iterator
from typing import Any

from apistash import Json
from apistash.models.kinds import KINDS
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.system.failure import Failure
from apistash_cli.text.data_file import Problem

_ITS_FIELDS = {"account", "scope", "space", *KINDS}


def name_space(data: dict[str, Any], asked: str | None) -> Iterator[Problem]:
    """Puts `--space` in the file's data, and finds what a space's file must not hold."""
    if asked is not None:
        if str(data.get("space") or asked).lower() != asked.lower():
            yield ("space",), f"is '{str(data['space'])[:128]}', but --space is '{asked}'"
        data["space"] = asked
    if not (space := data.get("space")):
        return
    for name in data:
        is_its_team = name == "teams" and data[name] == [str(space).removeprefix("team:")]
        if name in Workspace.model_fields and name not in _ITS_FIELDS and not is_its_team:
            yield (name,), f"belongs in the account's file; that of {space} lists only content"


def strays(workspace: Workspace) -> Iterator[Problem]:
    """The entries of a space's file that name another space."""
    for type in KINDS if workspace.space else ():
        for index, spec in enumerate(workspace.content(type)):
            if spec.space not in (None, workspace.space):
                yield (type, index, "space"), f"is {spec.space}, in the file of {workspace.space}"


def require_rights(caller: Json, space: str | None) -> None:
    """Says at once whose file a key may not apply. The server would refuse only part of the way."""
    if plans := caller.get("plans"):
        allowed, who = plans, "This key can only plan"
    elif caller["role"] == "member":
        allowed, who = caller["manages"], "You are no admin"
    else:
        return
    if space not in allowed:
        raise Failure(f"{who}, so pass --space with {' or '.join(allowed)}.")
