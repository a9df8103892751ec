"""The hosts and secrets that Custom Tools may use."""

from apistash.operations import ops
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _show(visit: Visit) -> Reply:
    return visit.show("outbound", page=listed(visit, ops.secrets.list()))


def _change_hosts(visit: Visit) -> Reply:
    return write(
        visit, ops.hosts.update().but(**{visit.form["do"]: [visit.form["host"].strip()]}), "saved"
    )


def _set_secret(visit: Visit) -> Reply:
    """Creates a secret or, if the form has its ID, replaces one."""
    name, host, value = (visit.form[field].strip() for field in ("name", "host", "secret"))
    return write(
        visit, ops.secrets.set(name=name, host=host, value=value, **visit.form.given("id")), "saved"
    )


def _delete_secret(visit: Visit) -> Reply:
    return write(visit, ops.secrets.delete(**visit.form.given("name", "id")), "deleted")


OUTBOUND = Page(
    _show, allow=_change_hosts, remove=_change_hosts, set=_set_secret, delete=_delete_secret
)
