"""A member's first page: how to connect, what their Connections get, and their sign-ins."""

from apistash.clients.configs import CLIENTS
from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash.transport.web import origin_of
from apistash_dashboard.pages import devices, sign_ins
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.visit import Page, Visit


def _show(visit: Visit) -> Reply:
    if not (user := visit.identity and visit.identity.user):
        raise Refusal("not_found", "This page is a member's, and your key does not stand for one.")
    return visit.show(
        "you",
        member=visit.ask(ops.members.get(user=user)),
        connections=listed(visit, ops.connections.list(user=user)),
        sign_ins=list(visit.every(ops.sign_ins.list(user=user))),
        devices=devices.by_sign_in(visit, user),
        origin=origin_of(visit.request),
        clients=CLIENTS,
    )


YOU = Page(_show, end=sign_ins.end)
