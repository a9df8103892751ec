"""The editor, for somebody who may only propose. A save makes or revises their own proposal."""

import base64

from apistash.models.errors import Refusal
from apistash.operations import ops
from apistash.services.content.models.suggestions import Start
from apistash_dashboard.editor import items
from apistash_dashboard.editor.folders import Files
from apistash_dashboard.editor.proposals import Started
from apistash_dashboard.pages.item_lists import where
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _started(visit: Visit) -> tuple[Start, Started]:
    start = visit.ask(ops.proposals.start(live=False, **(place := where(visit.query))))
    return start, Started.of(place, start)


def _edit(visit: Visit) -> Reply:
    start, opened = _started(visit)
    if (form := visit.refused("save")) is None:
        form = items.as_form(visit, opened).but(base=items.stored(opened).digest())
    shown = {"type": opened.item.type, "item": opened.item, "form": form, "suggesting": start}
    return visit.show(items.template_for(visit, opened.item), **shown)


def _save(visit: Visit) -> Reply:
    start, opened = _started(visit)
    place = opened.item.model_dump(include={"type", "space", "name"})
    if visit.form["base"] != items.stored(opened).digest():  # its history is not theirs to read
        told = "It changed while you were editing. Copy your changes, and open it again."
        raise Refusal("version_conflict", told)
    files = Files(visit, opened)
    files.add(base64.b64decode(file.content) for file in start.merged_files)
    content = files.request(items.edited(visit, opened, files))
    request = ops.proposals.create(
        expected_version=start.version, note=visit.form["note"], **place, **content
    )
    return write(visit, request, "proposed", visit.url("proposal", **place))


EDIT = Page(_edit, save=_save)
