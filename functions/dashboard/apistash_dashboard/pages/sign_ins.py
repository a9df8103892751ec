"""A member's sign-ins: ending one, and the link that invites a browser."""

from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.operations import ops
from apistash.transport.web import origin_of
from apistash_dashboard.web import keys, submit
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.visit import Page, Visit


def end(visit: Visit) -> Reply:
    return submit.write(visit, ops.sign_ins.end(**visit.form.given("user", "sign_in")), "ended")


def invite(visit: Visit) -> Reply:
    """Makes an invitation. Its code is derived like a new key, so it is never stored."""
    salt, user = submit.new_salt(), visit.query["user"]
    to = visit.url("member/invitation", user=user, receipt=submit.receipt_id(visit))
    return submit.write(
        visit,
        ops.members.invite(
            user=user, code_hash=hash_key(_code(visit, salt)), **visit.form.given("id")
        ),
        "invited",
        to,
        salt=salt,
    )


def _show_link(visit: Visit) -> Reply:
    receipt, user = keys.recent_receipt(visit), visit.query["user"]
    if receipt and visit.account:
        code = _code(visit, receipt.salt)
        for each in visit.every(ops.sign_ins.list(user=user)):
            if hash_key(code).startswith(each.sign_in):
                origin, slug = origin_of(visit.request), visit.account.account
                link = f"{origin}/o/{slug}/invitation?code={code}"
                return visit.show("invitation", link=link, invitation=each)
    raise Refusal(
        "not_found",
        "The link was made, and can no longer be shown. It shows for 15 minutes, to the sign-in "
        "that made it, until it is used. If nobody has it, make another.",
    )


def _code(visit: Visit, salt: str) -> str:
    return keys.derived(visit.secret, f"for an invitation {salt}").removeprefix("aps_")


LINK = Page(_show_link)
