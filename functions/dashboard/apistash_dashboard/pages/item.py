"""One item of any type."""

import base64
from urllib.parse import quote

from apistash.access.library import can_have
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, SHARING
from apistash.models.space import Space
from apistash.operations import ops
from apistash.services.content.models.items import ItemDetail
from apistash_dashboard.editor import folders, proposals
from apistash_dashboard.pages import item_facts, usage
from apistash_dashboard.pages.item_lists import expose, opened
from apistash_dashboard.pages.review import approve
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.markdown import Formatter
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _show(visit: Visit) -> Reply:
    detail = visit.ask(ops.content.get(version=visit.query.number("version"), **opened(visit)))
    space = Space.labelled(detail.item.space)
    return visit.show(
        f"item_{detail.item.type}",
        markdown=Formatter().as_html if visit.query["view"] == "formatted" else None,
        proposals=proposals.open_on(visit, detail.item.type, detail.item.space, detail.item.name),
        settings=[each for each in SHARING if can_have(each, detail.item.type, space)],
        usage=usage.of_item(visit, detail.item),
        **dict(detail),
        **item_facts.about(visit, detail),
    )


def _rename(visit: Visit) -> Reply:
    name = visit.form["new_name"].strip()
    return write(
        visit,
        ops.content.rename(**opened(visit), new_name=name),
        "renamed",
        visit.here(name=name, version=None),
    )


def _share(visit: Visit) -> Reply:
    given = {name: visit.form[name] == "yes" for name in SHARING if name in visit.form}
    return write(visit, ops.content.set(**opened(visit)).but(**given), "shared")


def _delete(visit: Visit) -> Reply:
    item = opened(visit)
    if item["space"] in proposals.reviewed_spaces(visit):
        to = visit.url("proposal", type=item["type"], space=item["space"], name=item["name"])
        return write(visit, ops.content.delete(**item, propose=True), "proposed", to)
    return write(
        visit, ops.content.delete(**item), "item_deleted", visit.url("content", type=item["type"])
    )


def _download(visit: Visit) -> Reply:
    version = visit.query.number("version")
    return as_download(visit, visit.ask(ops.content.get(version=version, **opened(visit))))


def as_download(visit: Visit, detail: ItemDetail) -> Reply:
    """Sends a file as an attachment, never with its own MIME type, which a browser could run."""
    path, definition = detail.item.name, detail.definition
    if KINDS[detail.item.type].has_files:
        content = folders.read(visit, detail, [path := visit.query["file"]])[path]
    elif "encoding" in definition:
        text, binary = definition["content"], definition["encoding"] == "base64"
        content = base64.b64decode(text) if binary else text.encode()
    else:
        raise Refusal("not_found", "It has no file to download.")
    name = quote(path.rpartition("/")[2], "")
    headers = {
        "content-type": "application/octet-stream",
        "content-disposition": f"attachment; filename*=UTF-8''{name}",
    }
    return Reply(200, content, headers)


ITEM = Page(_show, expose=expose, share=_share, rename=_rename, delete=_delete, approve=approve)
DOWNLOAD = Page(_download)
