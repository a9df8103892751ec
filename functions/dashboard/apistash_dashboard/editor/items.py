"""An item of any type in the editor: the form that opens, and the definition that comes back."""

from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import Folder
from apistash.models.kinds import KINDS, ContentType
from apistash.services.content.models.items import ItemDetail, ItemView
from apistash_dashboard.editor import definitions, folders
from apistash_dashboard.editor.folders import Files
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Visit


def template_for(visit: Visit, item: ItemView) -> str:
    one_file = KINDS[item.type].has_files and visit.query["file"]
    return "edit_file" if one_file else f"edit_{item.type}"


def as_form(visit: Visit, detail: ItemDetail) -> Form:
    if KINDS[detail.item.type].has_files:
        return folders.as_form(visit, detail)
    return definitions.as_form(detail.item.type, detail.definition)


def stored(detail: ItemDetail) -> Definition:
    return model_of(detail.item.type).parse(detail.definition)


def created(form: Form, type: ContentType, name: str, files: Files) -> Definition:
    if KINDS[type].has_files:
        return folders.created(form, model_of(type), name, files)
    return model_of(type).parse(definitions.from_form(type, form, {}))


def edited(visit: Visit, opened: ItemDetail, files: Files) -> Definition:
    """What the form makes of the version that it was opened on."""
    if isinstance(old := stored(opened), Folder):
        return folders.edited(visit, old, files)
    fields = definitions.from_form(opened.item.type, visit.form, opened.definition)
    return old.parse(fields).named(opened.item.name)
