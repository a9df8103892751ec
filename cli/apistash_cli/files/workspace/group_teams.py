"""Applies a new `sign_in.groups` to the groups that the provider has already sent by SCIM."""

from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.system.failure import Failure


def sync_teams(api: Api, account: str) -> int:
    """Returns how many members' teams changed."""
    moved, more = 0, True
    while more:
        try:
            answer = api.admin(ops.scim.sync_teams(account=account))
        except Failure as failure:
            raise Failure(
                f"Could not fill the mapped teams: {failure}\n"
                "Run `apistash sign-in sync-teams` to finish."
            ) from None
        moved, more = moved + answer["members"], answer["more"]
    return moved
