"""Each member's devices, so that an admin can see who is behind or has never connected."""

from collections import defaultdict
from typing import NamedTuple

from apistash import __version__
from apistash.operations import ops
from apistash.services.usage.models import Device, LastUse
from apistash.transport.web import origin_of
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import sliced
from apistash_dashboard.web.visit import Page, Visit

TABS = {"": "Everybody", "behind": "Behind", "never": "Never synced"}


class Owner(NamedTuple):
    """A member, or a key that has none."""

    name: str
    is_member: bool
    devices: list[tuple[LastUse, Device]]

    @property
    def state(self) -> str:
        if any(device.behind for _, device in self.devices):
            return "behind"
        return "current" if any(device.last_sync for _, device in self.devices) else "never"


def by_sign_in(visit: Visit, user: str) -> dict[str, Device]:
    """One member's devices, by the ID of their sign-in."""
    uses = visit.every(ops.usage.connections(user=user, devices=True))
    return {each.sign_in: each for use in uses for each in use.devices if each.sign_in}


def _show(visit: Visit) -> Reply:
    words = visit.query["search"].casefold().split()
    owners = [each for each in _owners(visit) if all(word in each.name for word in words)]
    by_tab = {tab: [each for each in owners if tab in ("", each.state)] for tab in TABS}
    tab = visit.query["show"] if visit.query["show"] in TABS else ""
    return visit.show(
        "devices",
        page=sliced(visit, by_tab[tab]),
        tab=tab,
        tabs={each: (label, len(by_tab[each])) for each, label in TABS.items()},
        version=__version__,
        origin=origin_of(visit.request),
    )


def _owners(visit: Visit) -> list[Owner]:
    """Members who can sign in, and the keys with no member that have synced."""
    held: dict[str, list[tuple[LastUse, Device]]] = defaultdict(list)
    keys = []
    for use in visit.every(ops.usage.connections(devices=True)):
        devices = [(use, device) for device in use.devices if device.kind != "browser"]
        if use.user:
            held[use.user] += devices
        elif any(device.last_sync for device in use.devices):
            keys.append(Owner(use.name, False, devices))
    members = visit.every(ops.members.list()) if visit.in_organization else ()
    active = (each.user for each in members if not (each.suspended or each.deactivated))
    return [*(Owner(user, True, held[user]) for user in active), *keys]


LIST = Page(_show)
