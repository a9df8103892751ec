"""What an account holds now, keyed as a workspace file would key it."""

from dataclasses import dataclass, field

from apistash.models.definitions.by_type import DEFINITIONS
from apistash.models.kinds import ContentType
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.spaces import require_rights
from apistash_cli.remote.api import Api, Json, Refused

ItemKey = tuple[ContentType, str, str]


@dataclass
class State:
    caller: Json
    account: Json | None = None
    teams: dict[str, Json] = field(default_factory=dict)
    members: dict[str, Json] = field(default_factory=dict)
    items: dict[ItemKey, Json] = field(default_factory=dict)
    connections: dict[str, Json] = field(default_factory=dict)
    sign_in: Json = field(default_factory=dict)
    # The approvals that each space with review needs.
    review: dict[str, int] = field(default_factory=dict)


def read_content(api: Api, file: Workspace) -> State:
    """Only the items: those of the file's space, if it is a space's."""
    caller = api.admin("whoami")
    require_rights(caller, file.space)
    return State(caller, items=_items(api, file.account, file.space))


def read_space(api: Api, file: Workspace) -> State:
    """What a space's file is compared with. A plan-only key is told of the content alone."""
    now = read_content(api, file)
    if not now.caller["plans"]:
        now.account = api.admin("accounts/get", account=file.account)
        now.review = review_of(api, file.account)
    return now


def _items(api: Api, slug: str, space: str | None = None) -> dict[ItemKey, Json]:
    return {
        (type, each["space"], each["name"]): each
        for type in DEFINITIONS
        for each in api.pages("content/list", account=slug, type=type, space=space)
    }


def read_state(api: Api, slug: str) -> State:
    caller = api.admin("whoami")
    require_rights(caller, None)
    try:
        account = api.admin("accounts/get", account=slug)
    except Refused as refused:
        if refused.code != "not_found":
            raise
        return State(caller)
    return State(
        caller,
        account,
        teams={each["name"]: each for each in api.pages("teams/list", account=slug)},
        members={each["user"]: each for each in api.pages("members/list", account=slug)},
        items=_items(api, slug),
        connections={each["name"]: each for each in api.pages("connections/list", account=slug)},
        sign_in=_unless_older(api, "sign_in/get", slug),
        review=review_of(api, slug),
    )


def review_of(api: Api, slug: str) -> dict[str, int]:
    spaces = _unless_older(api, "review/get", slug).get("spaces", ())
    return {each["space"]: each["approvals"] for each in spaces}


def _unless_older(api: Api, operation: str, slug: str) -> Json:
    """Empty from a server that does not have the operation yet."""
    try:
        return api.admin(operation, account=slug)
    except Refused as refused:
        if refused.code != "method_not_found":
            raise
        return {}
