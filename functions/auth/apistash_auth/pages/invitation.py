"""An invitation's link. Only a press spends it, since mail scanners and previews visit links."""

from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records.sign_in import Ticket
from apistash.store import sign_ins
from apistash.store.failures import until_settled
from apistash.store.snapshot import Snapshot
from apistash.transport.gateway import Response
from apistash_auth import browsers, replies
from apistash_auth.pages.login import onward
from apistash_auth.site import Realm, Site


def invitation(site: Site) -> Response:
    try:
        return _accept(site)
    except Refusal as refusal:
        # People open the link first, and then pass it to `apistash login`.
        if refusal.code == "not_found" and browsers.person_at(site):
            return replies.redirect(site.path + onward(site.asked("then")))
        raise


def _accept(site: Site) -> Response:
    if site.request.method != "POST":
        return replies.page(site, "invitation", user=_open(site)[1].member.name)

    def spend() -> str:
        realm, ticket = _open(site)
        transaction = site.store.transaction()
        transaction.delete(ticket)
        return browsers.sign_in(site, realm, ticket.member, transaction)

    return replies.redirect(site.path + onward(site.asked("then")), until_settled(spend))


def _open(site: Site) -> tuple[Realm, Ticket]:
    hash = hash_key(site.asked("code"))

    def view(snapshot: Snapshot) -> tuple[Realm, Ticket]:
        realm = site.realm_in(snapshot)
        ticket = realm and sign_ins.ticket(snapshot, realm.id, "invitation", hash)
        if not (realm and ticket) or rules.expired(ticket.expires, snapshot.now):
            raise Refusal("not_found", "This link has been used or has expired. Ask for a new one.")
        if realm.settings.issuer:
            raise Refusal("not_found", "This account now signs in with your company's provider.")
        return realm, ticket

    return site.store.read(view)
