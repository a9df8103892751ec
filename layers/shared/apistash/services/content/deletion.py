"""The admin operations that delete an item, list the deleted ones, and bring one back."""

from collections.abc import Callable

from apistash.access import permissions
from apistash.analysis.credentials import require_none, texts_of
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import DELETED_ITEMS_STAY, DeletedItem, Head, now
from apistash.models.space import Space
from apistash.services.admin.mask import masked
from apistash.services.admin.models import Deleted
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession
from apistash.services.content import exposure
from apistash.services.content.items import bypassing
from apistash.services.content.lookup import existing_item
from apistash.services.content.models import deletion as m
from apistash.services.content.models.items import ItemWritten, OneItem
from apistash.services.content.views import assignees, view_of
from apistash.services.review.propose import propose_deletion
from apistash.services.versions import removal
from apistash.store.snapshot import Snapshot


def delete_content(session: AdminSession, request: m.DeleteContent) -> m.ItemDeleted:
    head = existing_item(session, request)
    permissions.require_not_hidden_by_admin(session.principal, head, "delete")
    require_none(texts_of(request.note, ("note",)), ())
    if is_proposed(session, request, head):
        found, changed = propose_deletion(
            session.author, session.principal, head, request.note, purge=request.purge
        )
        return m.ItemDeleted(stranded=[], swept=True, changed=changed, proposal=found.proposal.id)
    author = bypassing(session, request)
    stranded = [each.name for each in assignees(session, head)]
    removal.delete(
        author, head, {"note": request.note} if request.note else {}, purge=request.purge
    )
    return m.ItemDeleted(stranded=stranded, swept=author.sweep() if request.purge else True)


def is_proposed(session: AdminSession, request: m.DeleteContent, head: Head) -> bool:
    """Whether this request only proposes the deletion."""
    author = bypassing(session, request)
    return request.propose or bool(author.account.approvals_in(head.space) and not author.bypass)


def list_deleted(session: AdminSession, request: m.ListDeleted) -> m.DeletedItems:
    is_offered = _offered_to(session)
    page, more = session.page(
        session.store.lists.deleted(session.account_id, request.cursor),
        request,
        lambda each: (
            is_offered(each)
            and request.type in (None, each.head.type)
            and request.space in (None, each.head.space.label)
            and finds(request.query, each.head.name, each.head.description)
        ),
    )
    return m.DeletedItems(items=list(map(_view, page)), next_cursor=more)


def undelete_content(session: AdminSession, request: OneItem) -> ItemWritten:
    """Brings an item back. Like a rollback it needs no review, as it serves nothing new."""
    if request.id and (back := _back_already(session, request)):
        return ItemWritten(item=view_of(back), changed=False)
    item = deleted_item(session, request)
    head, space = item.head, _home(session, item.head)
    if session.store.read(lambda snapshot: snapshot.holds(head.but(space=space))):
        raise Refusal(
            "already_exists",
            f"Another {KINDS[head.type].noun} is called '{head.name}' now, or is proposed under "
            "that name. Rename or delete it first.",
        )
    hidden = exposure.until_reviewed(session, head.type, head) if head.exposed else {}
    new = removal.undelete(session.author, item, space, **hidden)
    return ItemWritten(item=view_of(new), changed=True)


def purge_content(session: AdminSession, request: OneItem) -> Deleted:
    item, author = deleted_item(session, request), session.author
    permissions.require_not_hidden_by_admin(session.principal, item.head, "erase")
    if author.account.approvals_in(item.head.space):  # what was approved could be undone
        if session.member:
            raise permissions.only_an_admin("erase a deleted item where changes are reviewed")
        session.require_in_person(f"deleted?type={request.type}")
    removal.purge(author, item)
    return Deleted(swept=author.sweep())


def deleted_item(session: AdminSession, request: OneItem) -> DeletedItem:
    """The item that was last deleted under this name, or the one of those with this ID."""
    if session.member:
        space = session.store.read(lambda snapshot: session.space(snapshot, request.space))
        permissions.require_managing(session.principal, space)
    label = request.space or session.author.account.tenant.space.label
    for each in filter(_offered_to(session), session.store.lists.deleted(session.account_id)):
        place = (each.head.type, each.head.space.label, each.head.name)
        if place == (request.type, label, request.name) and _has_id(each.head, request):
            return each
    raise Refusal(
        "not_found",
        f"No {KINDS[request.type].noun} '{label}/{request.name}' is among those deleted in the "
        f"last {DELETED_ITEMS_STAY.days} days.",
    )


def _offered_to(session: AdminSession) -> Callable[[DeletedItem], bool]:
    """Tests whether the principal can undelete an item.

    Expired items and a removed member's are left out, since they are only waiting for a sweep.
    """
    trash = session.store.lists.trash(session.account_id)
    erased = {each.id for each in trash if not each.kept}
    return lambda item: (
        now() < item.until
        and item.head.space.id not in erased
        and permissions.manages(session.principal, item.head.space)
    )


def _has_id(head: Head, request: OneItem) -> bool:
    return request.id in (None, head.id, masked(head.id))


def _back_already(session: AdminSession, request: OneItem) -> Head | None:
    """The very item that is asked for, if an earlier copy of the request brought it back."""
    try:
        return existing_item(session, request)
    except Refusal:
        return None


def _home(session: AdminSession, head: Head) -> Space:
    """The space to bring an item back to: its own, or that of a new team with the same name."""

    def view(snapshot: Snapshot) -> Space:
        if snapshot.header(head.space):
            return head.space
        if head.space.kind != "team":
            raise Refusal("not_found", "Its member has been removed, so it is being erased.")
        if team := snapshot.team(head.space.account, head.space.name):
            return team.space
        told = f"Its team was deleted. Create the team {head.space.name} again first."
        raise Refusal("not_found", told)

    return session.store.read(view)


def _view(item: DeletedItem) -> m.DeletedView:
    head = item.head
    return m.DeletedView(
        **head.model_dump(include={"id", "type", "name", "description"}),
        space=head.space.label,
        latest_version=head.latest,
        deleted_at=item.at,
        deleted_by=item.deleted_by,
        until=item.until,
    )
