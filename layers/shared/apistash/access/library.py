"""Who may find and ask for an item, and which items can be shared. Pure. See docs/library.md."""

from collections.abc import Mapping

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import bad_field
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import Head, Member
from apistash.models.space import Space


def borrowed(caller: Caller, head: Head) -> Head | None:
    """Another team's item, as the library gives it: the active version, and never a trial."""
    is_colleague = head.space.account == caller.tenant.id and not rules.can_name(caller, head.space)
    return head.but(trials=[]) if head.is_lent and is_colleague else None


def may_ask_for(caller: Caller, head: Head) -> bool:
    """Whether the caller is served the item, or can have it from the library."""
    has_it = rules.served(caller, head) or borrowed(caller, head)
    return bool(has_it) and rules.capable(caller, head.type)


def is_usual(caller: Caller, head: Head) -> bool:
    """Whether an item that the caller may ask for is synced without their asking."""
    return rules.can_name(caller, head.space) and not head.optional


def own_list(caller: Caller) -> dict[str, bool]:
    """The list of its member, as `Member.use`. A key that only ends with a member has none."""
    members = (each for each in caller.proof if isinstance(each, Member))
    return next((each.use for each in members if caller.connection.member), {})


def can_have(setting: str, type: ContentType, space: Space) -> bool:
    """Whether `optional` or `library` means anything for such an item."""
    if setting == "optional" and KINDS[type].starts_optional:
        return True
    return KINDS[type].findable and space.scope != "mine"


def require_sharable(type: ContentType, space: Space, settings: Mapping[str, bool]) -> None:
    for setting, is_on in settings.items():
        if is_on and not KINDS[type].findable:
            raise bad_field(f"does not apply to {KINDS[type].noun}s, which are not synced", setting)
        if is_on and not can_have(setting, type, space):
            raise bad_field("applies only in a team's or the organization's space", setting)
