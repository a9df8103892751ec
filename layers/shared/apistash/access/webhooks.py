"""Who may manage a webhook, and what it may carry. See docs/webhooks.md."""

from collections.abc import Collection

from apistash.access import permissions
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.models.errors import Refusal, bad_field
from apistash.models.records.core import AuditEntry
from apistash.models.records.webhook import Owner, Webhook
from apistash.models.space import Space


def owner_for(principal: Principal) -> Owner:
    """A key owns the webhooks that it adds, so that revoking a leaked key stops them too.

    Sign-ins lapse in normal use, so what a signed-in person adds belongs to that person.
    """
    if not isinstance(principal, Caller):
        return Owner()
    connection = principal.connection
    member = None if connection.admin else connection.member
    if connection.client:
        return Owner(member=member)
    return Owner(member=member, connection_id=connection.id, connection_name=connection.name)


def may_manage(principal: Principal, webhook: Webhook) -> bool:
    """An admin, its owner and, unless it is an admin's, whoever maintains all of its spaces."""
    member = permissions.as_member(principal)
    if member is None or (member.rights and member.rights.space == webhook.owner.member):
        return True
    return not webhook.by_admin and covers(principal, webhook.spaces)


def covers(principal: Principal, spaces: Collection[Space]) -> bool:
    """Whether it reads all the audit entries of these spaces or, given none, of the account."""
    if not permissions.as_member(principal):
        return True
    return bool(spaces) and all(permissions.manages(principal, space) for space in spaces)


def chosen_spaces(principal: Principal, named: list[Space]) -> list[Space]:
    """The spaces of a webhook. If a maintainer names none, it is for all that they maintain."""
    for space in named:
        if space.kind == "user":
            raise bad_field("must be the organization or teams, and no private space", "spaces")
        permissions.require_managing(principal, space)
    if named or (member := permissions.as_member(principal)) is None:
        return named
    if not member.maintained:
        raise Refusal("permission_denied", "Only a maintainer or an admin can have a webhook.")
    return member.maintained


def why_paused(owner: Principal | None, webhook: Webhook, existing: Collection[str]) -> str:
    """Empty if it may send. `owner` is None if they have no access at all."""
    spaces = [space for space in webhook.spaces if space.id in existing]
    if not webhook.secret_id:
        return "It has no address, since a backup holds none. Give it its address again."
    if webhook.spaces and not spaces:
        return "Its teams have been deleted."
    if owner is None or not covers(owner, spaces):
        return (
            f"Its owner, {webhook.owner.label}, may no longer read what it carries. "
            "Whoever gives it its address again becomes its owner."
        )
    return ""


def may_carry(owner: Principal, entry: AuditEntry) -> bool:
    return permissions.may_read_entry(owner, entry)
