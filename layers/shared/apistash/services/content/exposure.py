"""The settings that an item's head gets when an admin or a member exposes, hides or changes it."""

from typing import Any

from apistash.access import library, permissions, review
from apistash.models.kinds import KINDS, SHARING, ContentType
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.admin.session import AdminSession
from apistash.services.content.models.items import Sharing
from apistash.services.versions.load import version_of


def decided(session: AdminSession, head: Head | None, exposed: bool) -> dict[str, Any]:
    """The settings that expose or hide an item, if the principal may. A new item has no `head`."""
    if head and exposed and not head.exposed:
        require_approver(session, head)
    if head and session.member and not (head.exposed or head.open_to_expose):
        return {}  # it stays hidden by an admin's decision
    if head and session.member and not exposed and session.author.account.approvals_in(head.space):
        # `unreviewed_author` is kept, so that exposing it again still needs a second person.
        return {"exposed": False, "open_to_expose": True}
    by_member = session.member is not None
    return {
        "exposed": exposed,
        "unreviewed_author": "",
        "open_to_expose": by_member and not exposed,
    }


def require_approver(session: AdminSession, head: Head) -> None:
    """Refuses somebody who may not expose this item, or approve its active version."""
    permissions.require_deciding(session.principal, head)
    account = session.author.account
    if account.approvals_in(head.space):
        version = version_of(session.store, head, head.active)
        if head.unreviewed_author or version.held:
            review.require_second_person(session.principal, account, head.space, version)
            session.require_in_person("review")


def until_reviewed(session: AdminSession, type: ContentType, head: Head | None) -> dict[str, Any]:
    """The settings that hide a member's new or changed Custom Tool until an admin exposes it."""
    if not (session.member and KINDS[type].unreviewed_change == "hides it"):
        return {}
    removable = head is None or head.exposed or head.open_to_expose
    return {"exposed": False, "unreviewed_author": session.actor, "open_to_expose": removable}


def sharing(
    session: AdminSession, type: ContentType, space: Space, head: Head | None, request: Sharing
) -> dict[str, bool]:
    """Those of `optional` and `library` that a request changes. `head` is None for a new item."""
    given: dict[str, bool] = request.given(*SHARING)
    changed = {name: on for name, on in given.items() if head is None or on != getattr(head, name)}
    if changed:
        permissions.require_managing(session.principal, space)
        library.require_sharable(type, space, changed)
    return changed
