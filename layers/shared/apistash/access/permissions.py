"""Who may administer what. Each admin operation declares one of these permissions.

An admin holds all but "operate". A member holds some, and those only over what is theirs: the
functions below say what that is, and each operation asks them. A plan-only Connection
holds two, over the spaces that it names. A member's key that lacks their rights holds "propose".
"""

from typing import Literal

from apistash.access import rules
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import AuditEntry, Head
from apistash.models.space import Space

Needs = Literal["any key", "a member's key", "member", "admin", "operator"]
Permission = Literal[
    "identify",
    "ask",
    "read account",
    "change account",
    "read people",
    "change people",
    "read connections",
    "change connections",
    "read content",
    "read history",
    "change content",
    "plan",
    "propose",
    "review",
    "read outbound",
    "change outbound",
    "read sign-in settings",
    "own sign-ins",
    "read audit",
    "read usage",
    "webhooks",
    "sweep",
    "operate",
]

_NEEDS: dict[Permission, Needs] = {
    "identify": "any key",
    "ask": "any key",
    "read account": "member",
    "read people": "member",
    "read connections": "member",
    "read content": "member",
    "read history": "member",
    "change content": "member",
    "plan": "member",
    "propose": "a member's key",
    "review": "member",
    "own sign-ins": "member",
    "read audit": "member",
    "read usage": "member",
    "webhooks": "member",
    "sweep": "member",
    "operate": "operator",
}

_OF_A_PLANNER: tuple[Permission, ...] = ("read content", "plan")


def needs(permission: Permission) -> Needs:
    """The least that holds a permission."""
    return _NEEDS.get(permission, "admin")


def require_account(principal: Principal, account: str | None) -> None:
    """Refuses a request that names another account than the principal's."""
    if account and isinstance(principal, Caller) and principal.tenant.slug != account:
        raise not_an_admin()


def require(principal: Principal, permission: Permission, to: str) -> None:
    """`to` completes the sentence "Only the operator key can …"."""
    least = needs(permission)
    is_proposing = least == "a member's key" and can_propose(principal)
    if least == "operator" and principal.role != "operator":
        raise Refusal("permission_denied", f"Only the operator key can {to}.")
    if planned_spaces(principal) and permission != "identify":
        if permission not in _OF_A_PLANNER:
            raise only_plans(principal)
    elif least != "any key" and principal.role == "connection" and not is_proposing:
        raise lacks_rights() if can_propose(principal) else not_an_admin()
    if least == "admin" and principal.role == "member":
        raise only_an_admin(to)


def can_propose(principal: Principal) -> bool:
    """A key with no rights must be a member's own. A job's is run by whoever can push a branch."""
    if isinstance(principal, Caller) and principal.role == "connection":
        connection = principal.connection
        return bool(connection.member) and not (connection.trust or connection.plans)
    return True


def as_member(principal: Principal) -> Caller | None:
    """The principal, if it is limited to a member's rights. None for an admin or the operator."""
    return principal if isinstance(principal, Caller) and principal.role != "admin" else None


def planned_spaces(principal: Principal) -> list[Space]:
    """For a plan-only Connection: the spaces whose active versions it reads. Else none."""
    if isinstance(principal, Caller) and principal.role == "connection":
        return principal.connection.plans
    return []


# What is a member's


def known_spaces(member: Caller) -> list[Space]:
    """The spaces that a member may know to exist."""
    if planned := planned_spaces(member):
        return planned
    return list(dict.fromkeys([*member.spaces, *(member.rights.teams if member.rights else ())]))


def is_own(principal: Principal, person: Space | None) -> bool:
    """Whether the principal may see this member's own record, and their Connections."""
    return not (member := as_member(principal)) or (person is not None and person == member.own)


def manages(principal: Principal, space: Space) -> bool:
    """Whether it may change, review and read the history and usage of all that a space holds."""
    member = as_member(principal)
    return not member or (member.rights is not None and space in (member.own, *member.maintained))


def may_read(principal: Principal, head: Head, version: int | None = None) -> bool:
    """A member who does not manage the space reads only what their Connection is served."""
    if (member := as_member(principal)) is None or manages(principal, head.space):
        return True
    served = rules.visible(member, head) and rules.capable(member, head.type)
    if planned := planned_spaces(member):
        served = head.space in planned
    return served and version in (None, head.active)


def may_read_entry(principal: Principal, entry: AuditEntry) -> bool:
    if (member := as_member(principal)) is None:
        return True
    return any(space and space.id == entry.space_id for space in (member.own, *member.maintained))


def require_managing(principal: Principal, space: Space) -> None:
    if not manages(principal, space):
        who = "a maintainer or an admin" if space.scope != "mine" else "an admin"
        raise Refusal("permission_denied", f"Only {who} can do that in {space.label}.")


def require_planning(principal: Principal, space: Space) -> None:
    """For comparing a space with a workspace file, which also tells who changed what."""
    if space not in planned_spaces(principal):
        require_managing(principal, space)


def require_deciding(principal: Principal, head: Head) -> None:
    """For exposing an item, or approving a version that would expose it."""
    if as_member(principal) and KINDS[head.type].callable:
        raise only_an_admin("expose or approve a Custom Tool, since it can use secrets")
    require_not_hidden_by_admin(principal, head, "expose")


def require_not_hidden_by_admin(principal: Principal, head: Head, to: str) -> None:
    """Freeing its name would be a way round, so this holds for renaming and deleting too."""
    if as_member(principal) and not (head.exposed or head.open_to_expose):
        raise only_an_admin(f"{to} what an admin hid")


def only_an_admin(to: str) -> Refusal:
    return Refusal("permission_denied", f"Only an admin can {to}.")


def only_plans(principal: Principal) -> Refusal:
    spaces = " or ".join(space.label for space in planned_spaces(principal))
    return Refusal(
        "permission_denied", f"This key can only plan: `apply --dry-run` with --space {spaces}."
    )


def lacks_rights() -> Refusal:
    return Refusal(
        "permission_denied",
        "This key lacks its member's rights, so it can only propose and comment. Sign in with "
        "`apistash login`, or ask an admin for `connections update NAME --member-rights`.",
    )


def not_an_admin() -> Refusal:
    return Refusal("permission_denied", "This key does not administer that account.")
