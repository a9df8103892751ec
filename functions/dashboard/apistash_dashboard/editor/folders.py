"""Content that is a folder of files: reading its files, and editing it through a form.

The editor holds the description and the text of the main file, and a row for each other file.
"""

import base64
from collections.abc import Iterable

from apistash.models.definitions.base import Json
from apistash.models.definitions.skill import MAIN_FILE, Skill, SkillFile
from apistash.models.definitions.skill_draft import Draft, instructions_in
from apistash.models.errors import Fault, Refusal, bad_field
from apistash.services.content.models.diff import text_in
from apistash.services.content.models.items import ItemDetail
from apistash_dashboard.editor.definitions import as_typed
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Visit


def read(visit: Visit, detail: ItemDetail, paths: Iterable[str]) -> dict[str, bytes]:
    """As many as one request returns, and always the first."""
    place = {"space": detail.item.space, "name": detail.item.name, "version": detail.version}
    proposal = getattr(detail, "proposal", None)
    found = visit.ask("skills/read", paths=list(paths), proposal=proposal, **place).files
    return {file.path: base64.b64decode(file.content) for file in found}


def text_of(visit: Visit, detail: ItemDetail, path: str) -> str:
    if (text := text_in(read(visit, detail, [path])[path])) is None:
        raise Refusal("invalid_params", f"{path} is not text. Replace it with another file.")
    return text


def editable(visit: Visit, detail: ItemDetail) -> Json:
    return {
        "description": detail.definition["front_matter"]["description"],
        "instructions": instructions_in(read(visit, detail, [MAIN_FILE])[MAIN_FILE]),
        "files": [file for file in detail.definition["files"] if file["path"] != MAIN_FILE],
    }


def from_form(form: Form, old: Json) -> tuple[Json, list[bytes]]:
    """Like `editable`, with the bytes of the files that the form brings."""
    before = {str(index): file for index, file in enumerate(old.get("files", ()))}
    files, contents = {}, []
    for index, row in enumerate(form.rows("files")):
        uploads = row.files("upload")
        path = row["path"].strip() or (uploads[-1].name if uploads else "")
        if path in files or path == MAIN_FILE:
            raise bad_field("is that of another file", "files", index, "path")
        fields = before.get(row["origin"], {})
        if uploads or not fields:
            contents.append(uploads[-1].content if uploads else row["text"].encode())
            fields = SkillFile.of("new", contents[-1]).model_dump()
        try:
            file = SkillFile.parse(fields | {"path": path, "executable": "executable" in row})
        except Refusal as refusal:
            faults = [Fault(("files", index, *place), cause) for place, cause in refusal.faults]
            raise Refusal.of(faults, refusal.code) from None
        files[path] = file.model_dump()
    texts = {
        name: as_typed(form[name], old.get(name, "")) for name in ("description", "instructions")
    }
    return texts | {"files": [files[path] for path in sorted(files)]}, contents


def with_text(old: Json, path: str, text: str) -> tuple[Json, list[bytes]]:
    """Like `from_form`, for the editor of one file."""
    new = SkillFile.of(path, content := text.encode()).model_dump(include={"sha256", "size"})
    return old | {"files": [f | new if f["path"] == path else f for f in old["files"]]}, [content]


def created(name: str, edited: Json, contents: list[bytes]) -> Json:
    """The fields of `content/put` for a new one."""
    _require_description(edited)
    Skill.check_name(name)
    return _request(
        Draft.new(name, edited["description"], edited["instructions"]), edited, contents
    )


def revised(visit: Visit, current: ItemDetail, edited: Json, contents: list[bytes]) -> Json:
    """The fields of `content/put`. The rest of the main file's front matter keeps its bytes."""
    _require_description(edited)
    draft = Draft(Skill.parse(current.definition), [])
    old = read(visit, current, [MAIN_FILE])[MAIN_FILE]
    text = None if edited["instructions"] == instructions_in(old) else edited["instructions"]
    if text is not None or edited["description"] != draft.skill.front_matter["description"]:
        draft = draft.with_main_file(old, text, description=edited["description"])
    return _request(draft, edited, contents)


def _require_description(edited: Json) -> None:
    if not edited["description"].strip():
        raise bad_field("is required: a model reads it to decide when to use this", "description")


def _request(draft: Draft, edited: Json, contents: list[bytes]) -> Json:
    files = [*edited["files"], draft.skill.main_file.model_dump()]
    return {
        "definition": {"front_matter": draft.skill.front_matter, "files": files},
        "files": [base64.b64encode(each).decode() for each in (*draft.contents, *contents)],
    }
