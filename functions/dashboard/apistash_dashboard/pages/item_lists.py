"""Content by type and space, and how a page names an item."""

from urllib.parse import quote

from apistash import Json
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import ops
from apistash.services.content.models.items import ItemView
from apistash_dashboard.editor import choices
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def type_in(form: Form) -> ContentType:
    """The type of content that a form or address names. The default is Agents."""
    for type in KINDS:
        if form["type"] in ("", type):
            return type
    raise Refusal("not_found", "There is no such type of content.")


def where(form: Form) -> dict[str, str]:
    """The item that an address or a form names. With an ID, it is found under any later name."""
    return {"type": type_in(form), "space": form["space"], "name": form["name"], **form.given("id")}


def opened(visit: Visit) -> Json:
    """Names this page's item. A form adds the ID, so a newer item of that name is left alone."""
    return where(visit.query) | visit.form.given("id")


def item_url(visit: Visit, item: ItemView, page: str = "item") -> str:
    return visit.url(page, type=item.type, space=item.space, name=item.name, id=item.id)


def expose(visit: Visit) -> Reply:
    """Exposes or hides an item. Exposing fails if it has changed since the page was made."""
    form = visit.form
    exposed = form["exposed"] == "yes"
    seen = {"expected_digest": form["digest"]} if exposed or "reviewed" in form else {}
    to = visit.url("review") if "reviewed" in form else f"{visit.here()}#{quote(form['id'])}"
    return write(
        visit,
        ops.content.expose(**where(form), **seen, exposed=exposed),
        "exposed" if exposed else "hidden",
        to,
    )


def _list(visit: Visit) -> Reply:
    type, space, search = type_in(visit.query), visit.query["space"], visit.query["search"].strip()
    page = listed(visit, ops.content.list(type=type, space=space or None, query=search))
    return visit.show("content", type=type, page=page, spaces=choices.spaces(visit))


LIST = Page(_list, expose=expose)
