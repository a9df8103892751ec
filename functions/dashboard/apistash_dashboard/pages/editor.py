"""Makes an item, or a new version of one. A refused save shows again what was typed."""

from apistash.models.definitions.base import Json
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.services.content.models.items import ItemDetail, ItemView
from apistash_dashboard.editor import choices, definitions, folders, merge, proposals
from apistash_dashboard.pages.item_lists import item_url, opened, type_in
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Page, Visit


def _new(visit: Visit) -> Reply:
    type = type_in(visit.query)
    space = visit.query["space"] if visit.manages(visit.query["space"]) else ""
    form = visit.refused("save") or Form.of({"space": space, "exposed": True})
    spaces = choices.writable_spaces(visit)
    place = (type, form["space"].strip(), form["name"].strip())
    shown = {"spaces": spaces, "outlook": proposals.outlook(visit, list(spaces.labels), *place)}
    return visit.show(f"edit_{type}", type=type, item=None, form=form, **shown)


def _create(visit: Visit) -> Reply:
    form, type = visit.form, type_in(visit.query)
    assert visit.account is not None
    space, name = form["space"].strip() or visit.account.scope, form["name"].strip()
    if KINDS[type].has_files:
        content = folders.created(name, *folders.from_form(form, {}))
    else:
        content = {"definition": definitions.from_form(type, form, {})}
    place = {"type": type, "space": space, "name": name}
    settings = {"exposed": "exposed" in form, "expected_version": 0, "note": form["note"]}
    to = visit.url("item", **place)
    return proposals.save(visit, place | settings | content, "created", to)


def _edit(visit: Visit) -> Reply:
    detail = visit.ask("content/get", **opened(visit))
    item = detail.item
    if not visit.manages(item.space):
        raise Refusal("permission_denied", "Only an admin, or its team's maintainer, can edit it.")
    outlook = proposals.outlook(visit, [item.space], item.type, item.space, item.name)
    if (form := visit.refused("save")) is None:
        if outlook.certain and outlook.own:  # a save would replace it, so start from its text
            return redirect(visit.url("proposal/edit", id=outlook.own.id, file=visit.query["file"]))
        form = opened_form(visit, detail).but(id=item.id, base=item.version)
    shown = {"type": item.type, "item": item, "form": form, "outlook": outlook}
    return visit.show(template_for(visit, item), **shown)


def template_for(visit: Visit, item: ItemView) -> str:
    one_file = KINDS[item.type].has_files and visit.query["file"]
    return "edit_file" if one_file else f"edit_{item.type}"


def opened_form(visit: Visit, detail: ItemDetail) -> Form:
    if KINDS[detail.item.type].has_files and (path := visit.query["file"]):
        return Form.of({"text": folders.text_of(visit, detail, path)})
    return definitions.as_form(detail.item.type, editable(visit, detail))


def editable(visit: Visit, detail: ItemDetail) -> Json:
    has_files = KINDS[detail.item.type].has_files
    return folders.editable(visit, detail) if has_files else detail.definition


def typed(visit: Visit, was: ItemDetail, base: Json) -> tuple[Json, list[bytes]]:
    """What the form makes of the version that it was opened on, and any files that it brings."""
    form, item = visit.form, was.item
    if not KINDS[item.type].has_files:
        parsed = KINDS[item.type].definition.parse(definitions.from_form(item.type, form, base))
        return parsed.named(item.name).as_json(), []
    if path := visit.query["file"]:
        text = definitions.as_typed(form["text"], folders.text_of(visit, was, path))
        return folders.with_text(base, path, text)
    return folders.from_form(form, base)


def _save(visit: Visit) -> Reply:
    form, current = visit.form, visit.ask("content/get", **opened(visit))
    item, place = current.item, opened(visit) | {"id": current.item.id, "name": current.item.name}
    was = visit.ask("content/get", version=form.number("base"), **place)
    base, theirs = editable(visit, was), editable(visit, current)
    ours, files = typed(visit, was, base)
    if "nonce" not in form and form.number("expected") == item.version:
        base = theirs  # the first release's forms replace the version that they name
    new = merge.merged(form, base, ours, theirs)
    has_files = KINDS[item.type].has_files
    content = folders.revised(visit, current, new, files) if has_files else {"definition": new}
    request = place | content | {"expected_version": item.version, "note": form["note"]}
    done = "saved" if base == theirs else "merged"
    return proposals.save(visit, request, done, item_url(visit, item))


NEW = Page(_new, save=_create)
EDIT = Page(_edit, save=merge.retrying(_save))
