"""An organization's teams."""

from collections import defaultdict

from apistash.operations import ops
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _list(visit: Visit) -> Reply:
    page = listed(visit, ops.teams.list(query=visit.query["search"].strip()))
    everybody = visit.ask(ops.members.list())
    members = defaultdict(list)
    for member in everybody.items:
        for team in member.teams:
            members[team].append(member.user)
    # With more members than one page holds, a team links to its own and does not count them.
    return visit.show("teams", page=page, members=None if everybody.next_cursor else members)


def _create(visit: Visit) -> Reply:
    return write(visit, ops.teams.put(name=visit.form["name"].strip(), id=""), "created")


def _delete(visit: Visit) -> Reply:
    return write(
        visit,
        ops.teams.delete(
            **visit.form.given("name", "id"), with_content="with_content" in visit.form
        ),
        "deleted",
    )


LIST = Page(_list, create=_create, delete=_delete)
