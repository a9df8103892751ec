"""Which page each address has."""

from apistash.access.permissions import only_an_admin
from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash.services.api.dispatch import ask
from apistash.services.people.models.accounts import AccountView
from apistash.transport.telemetry import Notes
from apistash_dashboard.pages import (
    accounts,
    audit,
    connections,
    deleted,
    devices,
    editor,
    hand_over,
    history,
    item,
    item_lists,
    library,
    members,
    outbound,
    proposal,
    review,
    revise,
    sign_ins,
    suggest,
    teams,
    usage,
    view_as,
    webhooks,
    you,
)
from apistash_dashboard.web.visit import ROOT, Page, Visit

OF_THE_DEPLOYMENT = {"": accounts.HOME, "accounts": accounts.LIST, "audit": audit.LOG}

OF_AN_ACCOUNT = {
    "": usage.HOME,
    "library": library.LIST,
    "library/entry": library.ENTRY,
    "content": item_lists.LIST,
    "deleted": deleted.LIST,
    "review": review.QUEUE,
    "proposal": proposal.ONE,
    "proposal/edit": revise.EDIT,
    "proposal/download": proposal.DOWNLOAD,
    "new": editor.NEW,
    "suggest": suggest.EDIT,
    "item": item.ITEM,
    "item/download": item.DOWNLOAD,
    "item/edit": editor.EDIT,
    "item/history": history.HISTORY,
    "connections": connections.LIST,
    "connections/new": connections.NEW,
    "connection": connections.ONE,
    "devices": devices.LIST,
    "view-as": view_as.VIEW_AS,
    "teams": teams.LIST,
    "members": members.LIST,
    "member": members.ONE,
    "member/invitation": sign_ins.LINK,
    "member/handed": hand_over.RESULT,
    "you": you.YOU,
    "outbound": outbound.OUTBOUND,
    "webhooks": webhooks.LIST,
    "plan": accounts.PLAN,
    "audit": audit.LOG,
}

ADMINS_ONLY = (
    "connections/new",
    "devices",
    "teams",
    "members",
    "member",
    "member/handed",
    "member/invitation",
    "outbound",
    "plan",
)


def _opened(visit: Visit, slug: str, notes: Notes) -> AccountView:
    """Reads the account. Passing `notes` makes the visit count as a use of its key."""
    return ask(visit.store, visit.credential, ops.accounts.get(account=slug), notes)


def find(visit: Visit, notes: Notes) -> Page:
    """Finds the page for the request, and sets `visit.account` if the address names one."""
    name, pages = visit.request.path.removeprefix(ROOT).strip("/"), OF_THE_DEPLOYMENT
    if name.startswith("accounts/"):
        slug, _, name = name.removeprefix("accounts/").partition("/")
        visit.account, pages = _opened(visit, slug, notes), OF_AN_ACCOUNT
        notes["account"] = slug
    if name not in pages:
        raise Refusal("not_found", "There is no such page.")
    if name in ADMINS_ONLY and not visit.is_admin:
        raise only_an_admin("open this page")
    notes.update(page=name, connection=visit.identity and visit.identity.connection)
    return pages[name]
