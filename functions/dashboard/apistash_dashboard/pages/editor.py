"""Makes an item, or a new version of one. A refused save shows again what was typed."""

from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash_dashboard.editor import choices, clashes, items, merge, proposals
from apistash_dashboard.editor.folders import Files
from apistash_dashboard.pages.item_lists import item_url, opened, type_in
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Page, Visit


def _new(visit: Visit) -> Reply:
    type = type_in(visit.query)
    spaces, space = choices.writable_spaces(visit), visit.query["space"]
    space = space if visit.manages(space) or space in spaces.labels else ""
    form = visit.refused("save") or Form.of({"space": space, "exposed": True})
    place = (type, form["space"].strip(), form["name"].strip())
    shown = {"spaces": spaces, "outlook": proposals.outlook(visit, list(spaces.labels), *place)}
    return visit.show(f"edit_{type}", type=type, item=None, form=form, **shown)


def _create(visit: Visit) -> Reply:
    form, type, files = visit.form, type_in(visit.query), Files(visit)
    assert visit.account is not None
    space, name = form["space"].strip() or visit.account.scope, form["name"].strip()
    content = files.request(items.created(form, type, name, files))
    place = {"type": type, "space": space, "name": name}
    settings = {"exposed": "exposed" in form, "expected_version": 0, "note": form["note"]}
    to = visit.url("item", **place)
    return proposals.save(visit, place | settings | content, "created", to)


def _edit(visit: Visit) -> Reply:
    detail = visit.ask(ops.content.get(**opened(visit)))
    item = detail.item
    if not visit.manages(item.space):
        raise Refusal(
            "permission_denied",
            "Only an admin or a maintainer can edit it. You can suggest a change.",
        )
    outlook = proposals.outlook(visit, [item.space], item.type, item.space, item.name)
    if (form := visit.refused("save")) is None:
        if outlook.certain and outlook.own:  # a save would replace it, so start from its text
            return redirect(visit.url("proposal/edit", id=outlook.own.id, file=visit.query["file"]))
        form = items.as_form(visit, detail).but(id=item.id, base=item.version)
    form = clashes.with_their_lines(form, visit.questions)
    shown = {"type": item.type, "item": item, "form": form, "outlook": outlook}
    return visit.show(items.template_for(visit, item), **shown)


def _save(visit: Visit) -> Reply:
    form, current = visit.form, visit.ask(ops.content.get(**opened(visit)))
    item, place = current.item, opened(visit) | {"id": current.item.id, "name": current.item.name}
    was = visit.ask(ops.content.get(version=form.number("base"), **place))
    files, base, theirs = Files(visit, was, current), items.stored(was), items.stored(current)
    new = merge.definitions(visit, files, base, items.edited(visit, was, files), theirs)
    request = place | files.request(new) | {"expected_version": item.version, "note": form["note"]}
    done = "saved" if base == theirs else "merged"
    return proposals.save(visit, request, done, item_url(visit, item))


NEW = Page(_new, save=_create)
EDIT = Page(_edit, save=merge.retrying(_save))
