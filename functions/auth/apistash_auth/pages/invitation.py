"""An invitation's link. Only a press spends it, since mail scanners and previews visit links."""

from datetime import timedelta

from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import BROWSER, Redeemed, Ticket
from apistash.services.people import sign_in_names
from apistash.store import sign_ins
from apistash.store.failures import until_settled
from apistash.store.snapshot import Snapshot
from apistash.transport.gateway import Response
from apistash_auth import browsers, replies
from apistash_auth.pages.login import onward
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import derived, first_tokens, new_secret

REPEATS_WITHIN = timedelta(minutes=2)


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
        user = _open(site, "")[1].member.name
        return replies.page(site, "invitation", user=user, press=new_secret())
    # The cookie comes from the link and the page's own secret. A browser drops the answer to the
    # first click of a double click, and the second is then given the same cookie.
    seed = derived(site.asked("code"), site.sent("press") or new_secret())

    def spend() -> str:
        realm, ticket = _open(site, seed)
        name, now = sign_in_names.name_for(ticket.member, BROWSER, ""), r.now()
        token = first_tokens(name, seed).refresh
        if ticket.redeemed:
            return browsers.cookie_for(site, token.text)
        redeemed = Redeemed(connection_name=name, family=token.family, at=now)
        transaction = site.store.transaction()
        transaction.put(ticket.but(redeemed=redeemed, expires=now + REPEATS_WITHIN))
        return browsers.sign_in(site, realm, ticket.member, transaction, seed=seed)

    return replies.redirect(site.path + onward(site.asked("then")), until_settled(spend))


def _open(site: Site, seed: str) -> tuple[Realm, Ticket]:
    """Finds an invitation that is unused, or that was just spent with this very seed."""
    hash, family = hash_key(site.asked("code")), first_tokens("", seed).refresh.family

    def view(snapshot: Snapshot) -> tuple[Realm, Ticket]:
        realm = site.realm_in(snapshot)
        ticket = realm and sign_ins.ticket(snapshot, realm.id, "invitation", hash)
        used = ticket and ticket.redeemed and ticket.redeemed.family != family
        if not (realm and ticket) or used or rules.expired(ticket.expires, snapshot.now):
            raise Refusal("not_found", "This link has been used or has expired. Ask for a new one.")
        if realm.settings.issuer:
            raise Refusal("not_found", "This account now signs in with your company's provider.")
        return realm, ticket

    return site.store.read(view)
