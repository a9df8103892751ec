"""The one way in which a form changes anything: it asks first what would break, and acts once.

Every form carries a random nonce. The write's own transaction stores a receipt named after the
nonce and all that the form held, so the same form sent again finds the receipt, changes nothing,
and is led to the same page. A form that was edited in between is a new request.
"""

import hashlib
import secrets
from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic_core import to_json

from apistash.models.errors import Refusal
from apistash.models.records.core import Receipt, now
from apistash.operations import AdminRequest, ops
from apistash.services.admin.impact_models import Impact
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.visit import Visit

RECEIPT_LIFETIME = timedelta(days=1)
# A repeat within this is a double click, which needs no remark.
DOUBLE_CLICK = timedelta(seconds=10)


class Unconfirmed(Exception):
    """The write would break something that its sender has not been shown."""

    def __init__(self, impact: Impact) -> None:
        super().__init__()
        self.impact = impact


def write(
    visit: Visit, request: AdminRequest[Any], done: str, to: str = "", *, salt: str = ""
) -> Reply:
    """Runs an admin operation, then goes `to` a page (by default this one) with a notice."""
    if not visit.form["nonce"]:
        raise Refusal(
            "invalid_params", "This form is incomplete, so nothing was done. Send it again."
        )
    _require_consent(visit, request)
    to = to or visit.here()
    receipt = Receipt(
        id=receipt_id(visit),
        at=now(),
        expires=now() + RECEIPT_LIFETIME,
        location=_with(to, f"done={done}"),
        salt=salt,
    )
    answer = replace(visit, store=visit.store.once(receipt)).ask(request)
    if not getattr(answer, "changed", True):
        return repeated(visit) or redirect(_with(to, "done=unchanged"))
    if not getattr(answer, "swept", True):
        return redirect(_with(to, "done=unswept"))
    return redirect(receipt.location)


def repeated(visit: Visit) -> Reply | None:
    """Where this form led when it was first sent, if it has acted already."""
    if "nonce" not in visit.form or (receipt := find_receipt(visit, receipt_id(visit))) is None:
        return None
    late = now() - receipt.at > DOUBLE_CLICK
    return redirect(_with(receipt.location, "again=on") if late else receipt.location)


def find_receipt(visit: Visit, id: str) -> Receipt | None:
    """Reads a receipt. An expired one still counts until DynamoDB removes it."""
    return visit.store.read(lambda snapshot: snapshot.receipt(id))


def receipt_id(visit: Visit) -> str:
    """A digest of the form. It stays the same through a confirmation or a new sign-in."""
    form = visit.form
    sent = [form["nonce"], visit.here(), form.but(accepted=None).to_resend(), form["secret"]]
    return hashlib.sha256(to_json(sent)).hexdigest()


def new_salt() -> str:
    return secrets.token_hex(16)


def _require_consent(visit: Visit, request: AdminRequest[Any]) -> None:
    asked = {
        name: value for name, value in request.fields.items() if name not in ("value", "files")
    }
    within = {"account": asked.pop("account")} if "account" in asked else {}
    impact = visit.ask(ops.impact(operation=request.operation, request=asked, **within))
    if impact.consequences and visit.form["accepted"] != impact.digest:
        raise Unconfirmed(impact)


def _with(url: str, query: str) -> str:
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"
