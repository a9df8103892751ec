"""The way in, the operator's list of accounts, and an account's plan."""

from apistash.operations import ops
from apistash_dashboard.editor import merge
from apistash_dashboard.pages import sign_in
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import ROOT, Page, Visit, account_url


def _home(visit: Visit) -> Reply:
    if not visit.reviews and visit.identity and visit.identity.account:
        return redirect(f"{account_url(visit.identity.account)}/library")
    accounts = visit.ask(ops.accounts.list(limit=2)).items
    return redirect(account_url(accounts[0].account) if len(accounts) == 1 else f"{ROOT}/accounts")


def _list(visit: Visit) -> Reply:
    return visit.show("accounts", page=listed(visit, ops.accounts.list()), url_of=account_url)


def _create(visit: Visit) -> Reply:
    slug = visit.form["account"].strip()
    return write(
        visit,
        ops.accounts.put(account=slug, scope=visit.form["scope"], id=""),
        "created",
        account_url(slug),
    )


def _plan(visit: Visit) -> Reply:
    account = visit.account
    assert account is not None
    opened = {"id": account.id, "base": merge.as_base(account.limits)}
    return visit.show("plan", form=visit.refused("save") or Form.of(account.limits | opened))


def _set_plan(visit: Visit) -> Reply:
    form, account = visit.form, visit.ask(ops.accounts.get())
    typed = {what: form.number(what) for what in account.limits if what in form}
    plan = merge.settings(visit, typed, account.limits)
    return write(
        visit, ops.accounts.put(plan=plan, revision=account.revision, **form.given("id")), "saved"
    )


HOME = Page(_home, sign_out=sign_in.sign_out)
LIST = Page(_list, create=_create)
PLAN = Page(_plan, save=merge.retrying(_set_plan))
