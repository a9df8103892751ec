"""Who may send each admin operation, written out from docs/access.md and not from the code.

Each has a request that changes nothing in the model, and the error that it gets once it is allowed.
"""

from typing import NamedTuple

from tests.support.evaluating import report
from tests.support.webhooks import UNUSED_RECEIVER
from tests.trust.model import ANYBODY, Space

HASH, NOBODY = "0" * 64, "nobody@example.com"


class Right(NamedTuple):
    # The least role. `Space` stands for whoever manages the request's space.
    needs: object
    request: dict
    error: str | None


def _each(needs, operations, error="not_found", /, **request):
    return dict.fromkeys(operations.split(), Right(needs, request, error))


_ITEM = {"type": "agents", "name": "none"}
_PROPOSAL = {"proposal": "00000000-1"}

RIGHTS = {
    **_each("connection", "whoami", None, account=None),
    **_each("connection", "library/search library/use", None),
    **_each("connection", "library/get", **_ITEM),
    **_each("member", "accounts/list", None, account=None),
    **_each("member", "accounts/get teams/list members/list connections/list audit/list", None),
    **_each("member", "review/get content/deleted", None),
    **_each(ANYBODY, "proposals/list", None),
    **_each(ANYBODY, "proposals/get proposals/withdraw", **_PROPOSAL),
    **_each(ANYBODY, "proposals/comment", comment="Text.", **_PROPOSAL),
    **_each(ANYBODY, "proposals/start", **_ITEM),
    **_each(ANYBODY, "proposals/create", definition={"identity": "x"}, expected_version=1, **_ITEM),
    **_each("member", "sweep", None, account=None),
    **_each("member", "sign_ins/list", None),
    **_each("member", "usage/list usage/overview usage/connections", None),
    **_each("member", "webhooks/list", None),
    **_each("member", "webhooks/get webhooks/update webhooks/test webhooks/delete", name="none"),
    **_each("member", "webhooks/create", name="a", spaces=["team:none"], receiver=UNUSED_RECEIVER),
    **_each("member", "members/get", user=NOBODY),
    **_each("member", "connections/get", name="none"),
    **_each("member", "connections/explain", connection="none"),
    **_each("member", "content/list", None, type="agents"),
    **_each("member", "content/get content/runnable", **_ITEM),
    **_each("member", "skills/read", name="none", paths=["SKILL.md"]),
    **_each("member", "proposals/approve proposals/reject", **_PROPOSAL),
    **_each("member", "proposals/update proposals/publish", **_PROPOSAL),
    **_each("member", "proposals/attach_evaluation", report=report(), **_PROPOSAL),
    **_each("member", "proposals/try", **_PROPOSAL),
    **_each(Space, "content/history content/diff content/assignees content/joined", **_ITEM),
    **_each(Space, "content/delete content/drift usage/get", **_ITEM),
    **_each(Space, "content/undelete content/purge", **_ITEM),
    **_each(Space, "content/activate content/approve content/reject", version=1, **_ITEM),
    **_each(Space, "content/rename", new_name="other", **_ITEM),
    **_each(Space, "content/expose", exposed=True, **_ITEM),
    **_each(Space, "content/set", library=True, **_ITEM),
    **_each(Space, "content/put", definition={"identity": "x"}, expected_version=1, **_ITEM),
    **_each(Space, "skills/missing", None, name="none", files=[HASH]),
    **_each(Space, "skills/stage", None, name="none", files=["eA=="]),
    **_each("admin", "accounts/put secrets/list hosts/update sign_in/get", None),
    **_each("admin", "teams/put", name="none", id="0" * 24),
    **_each("admin", "teams/delete connections/update connections/revoke", name="none"),
    **_each("admin", "members/delete members/unbind", user=NOBODY),
    **_each("admin", "members/put", user=NOBODY, teams=["none"]),
    **_each("admin", "members/update", user=NOBODY, leave=[]),
    **_each("admin", "members/suspend", user=NOBODY, suspended=True),
    **_each("admin", "members/hand_over", user=NOBODY, team="none"),
    # A member may do these two only for themselves.
    **_each("admin", "members/invite", user=NOBODY),
    **_each("admin", "sign_ins/end", user=NOBODY, sign_in="0" * 12),
    **_each("admin", "connections/create", name="none", key_hash=HASH, teams=["none"]),
    **_each("admin", "connections/rotate", name="none", key_hash=HASH),
    **_each("admin", "impact", operation="teams/delete", request={"name": "none"}),
    **_each("admin", "secrets/set", None, name="a", host="localhost", value="a dummy value"),
    **_each("admin", "secrets/delete", name="none"),
    **_each("admin", "scim/get scim/end_token scim/sync_teams", None),
    **_each("admin", "scim/set_token", None, key_hash="1" * 64),
    **_each("admin", "review/set", None, spaces=[]),
    **_each("admin", "sign_in/put", sign_in={"assignments": [{"agent": {"name": "none"}}]}),
    **_each("admin", "sign_in/set_secret", "invalid_params", value="a dummy value"),
    **_each("operator", "accounts/delete"),
    **_each("operator", "operator/rotate", account=None, key_hash=HASH),
    **_each("operator", "backup/read", account=None, section="accounts", format=3),
    **_each(
        "operator", "backup/versions", account=None, wanted=[{"item_id": "0" * 24, "number": 1}]
    ),
    **_each("operator", "backup/files", account=None, item_id="0" * 24, wanted=[HASH]),
    **_each("operator", "restore/begin restore/finish", account=None, backup_id=HASH),
    **_each("operator", "restore/write", account=None, backup_id=HASH, entries=[]),
    **_each("operator", "restore/abandon", account=None),
}
