"""The Library: all that a person may ask for, to search, read and add."""

from urllib.parse import quote

from apistash.analysis.runnable import SKILL_FILE, body_of
from apistash.models.kinds import FINDABLE_TYPES
from apistash.operations import ops
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.markdown import Formatter
from apistash_dashboard.web.pager import numbered, to_skip
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit

PER_PAGE = 24


def _list(visit: Visit) -> Reply:
    query, skip = visit.query, to_skip(visit)
    narrowed = {name: query[name] for name in ("type", "owner", "standing") if query[name]}
    request = ops.library.search(query=query["search"].strip(), skip=skip, limit=PER_PAGE)
    found = visit.ask(request.but(**narrowed))
    pages = numbered(visit, found.items, more=skip + PER_PAGE < found.total, size=PER_PAGE)
    is_narrowed = bool(narrowed or query["search"].strip())
    return visit.show(
        "library", found=found, pages=pages, is_narrowed=is_narrowed, types=FINDABLE_TYPES
    )


def _entry(visit: Visit) -> Reply:
    query = visit.query
    detail = visit.ask(ops.library.get(type=query["type"], name=query["name"], path=query["file"]))
    is_markdown = not query["file"] and (SKILL_FILE in detail.files or not detail.files)
    is_formatted = is_markdown and query["view"] != "source"
    text = body_of(detail.text) if is_formatted and detail.files else detail.text
    markdown = Formatter().as_html if is_formatted else None
    shown = dict(detail) | {"text": text, "markdown": markdown, "is_markdown": is_markdown}
    return visit.show("library_entry", **shown)


def _add(visit: Visit) -> Reply:
    return write(visit, ops.library.use(add=visit.form.all("pattern")), "added", _back(visit))


def _remove(visit: Visit) -> Reply:
    return write(visit, ops.library.use(remove=visit.form.all("pattern")), "removed", _back(visit))


def _back(visit: Visit) -> str:
    """This page, at the card whose button was pressed."""
    return visit.here() + (f"#{quote(card)}" if (card := visit.form["card"]) else "")


LIST = Page(_list, add=_add, remove=_remove)
ENTRY = Page(_entry, add=_add, remove=_remove)
