"""Content that is a folder of files: reading its files, and editing it through a form.

The editor has a row for each file. In place of a row, a SKILL.md has its description and its text.
"""

import base64
import hashlib
import json
from collections.abc import Iterable

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, FolderFile
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.definitions.skill_draft import Draft, instructions_in, split_main_file
from apistash.models.errors import Fault, Refusal, bad_field
from apistash.models.plugin.manifest import CLAUDE_MANIFEST, manifest_in
from apistash.operations import ops
from apistash.services.content.models.items import ItemDetail
from apistash.services.versions.diff import text_in
from apistash_dashboard.editor.line_ends import as_typed
from apistash_dashboard.editor.proposals import Proposed, Started
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Visit


class Files:
    """The files of one save, by digest: those that it brings, and those of the versions it uses."""

    def __init__(self, visit: Visit, *versions: ItemDetail) -> None:
        self._visit = visit
        self._new: dict[str, bytes] = {}
        self._fetched: dict[str, bytes] = {}
        self._stored = {
            file["sha256"]: (version, file["path"])
            for version in versions
            for file in version.definition.get("files", ())
        }

    def add(self, contents: Iterable[bytes]) -> None:
        self._new |= {hashlib.sha256(content).hexdigest(): content for content in contents}

    def read(self, file: FolderFile) -> bytes:
        if file.sha256 in self._new:
            return self._new[file.sha256]
        if file.sha256 not in self._fetched:
            version, path = self._stored[file.sha256]
            self._fetched[file.sha256] = read(self._visit, version, [path])[path]
        return self._fetched[file.sha256]

    def request(self, definition: Definition) -> Json:
        """The fields of `content/put` that hold a definition."""
        new = (self._new[digest] for digest in definition.file_sizes() if digest in self._new)
        files = [base64.b64encode(content).decode() for content in new]
        return {"definition": definition.as_json(), "files": files}


def read(visit: Visit, detail: ItemDetail, paths: Iterable[str]) -> dict[str, bytes]:
    """Reads files by path. If they do not all fit in one response, at least the first does."""
    asked: Json = detail.item.model_dump(include={"type", "space", "name"}) | {"paths": list(paths)}
    if isinstance(detail, Started):
        found = visit.ask(ops.proposals.start(**asked)).files
    elif isinstance(detail, Proposed):
        found = visit.ask(ops.skills.read(proposal=detail.proposal, **asked)).files
    else:
        found = visit.ask(ops.skills.read(version=detail.version, **asked)).files
    return {file.path: base64.b64decode(file.content) for file in found}


def as_form(visit: Visit, detail: ItemDetail) -> Form:
    """The editor's fields: for one file if the address names it, and else for the whole folder."""
    if path := visit.query["file"]:
        if path == MAIN_FILE and "front_matter" in detail.definition:
            raise _edited_whole()
        return Form.of({"text": _text_of(path, read(visit, detail, [path])[path])})
    if "front_matter" not in detail.definition:
        return Form.of({"files": detail.definition["files"]})
    return Form.of(
        {
            "description": detail.definition["front_matter"]["description"],
            "instructions": instructions_in(read(visit, detail, [MAIN_FILE])[MAIN_FILE]),
            "files": [file for file in detail.definition["files"] if file["path"] != MAIN_FILE],
        }
    )


def created(form: Form, model: type[Definition], name: str, files: Files) -> Folder:
    model.check_name(name)
    if model is Skill:
        draft = Draft.new(name, _description(form, ""), form["instructions"])
        return _skill_with_rows(form, draft, files)
    listed = _rows(form, [], files)
    if manifest_in([file.path for file in listed]) is None:
        manifest = {"name": name, "description": form["description"].strip()}
        files.add([content := f"{json.dumps(manifest, indent=2, ensure_ascii=False)}\n".encode()])
        listed.append(FolderFile.of(CLAUDE_MANIFEST, content))
    return Plugin.of(listed, files.read)


def edited(visit: Visit, folder: Folder, files: Files) -> Folder:
    """What the form makes of the version that it was opened on. The rest keeps its bytes."""
    form = visit.form
    if path := visit.query["file"]:
        return _with_text(folder, path, form["text"], files)
    if not isinstance(folder, Skill):
        return Plugin.of(_rows(form, folder.files, files), files.read)
    draft, main_file = Draft(folder, []), files.read(folder.main_file)
    was = str(folder.front_matter["description"]), split_main_file(main_file)[1]
    description, instructions = _description(form, was[0]), as_typed(form["instructions"], was[1])
    if (description, instructions) != was:
        draft = draft.with_main_file(main_file, instructions, description=description)
    return _skill_with_rows(form, draft, files)


def _with_text(folder: Folder, path: str, text: str, files: Files) -> Folder:
    if (file := folder.file(path)) is None:
        raise Refusal("not_found", f"It has no file {path}.")
    if path == MAIN_FILE and isinstance(folder, Skill):
        raise _edited_whole()
    files.add([content := as_typed(text, _text_of(path, files.read(file))).encode()])
    new = FolderFile.of(path, content, file.executable)
    listed = [new if each is file else each for each in folder.files]
    if isinstance(folder, Plugin):
        return Plugin.of(listed, files.read)
    return folder.parse(folder.as_json() | {"files": listed})


def _edited_whole() -> Refusal:
    return Refusal("invalid_params", f"{MAIN_FILE} is edited with the whole folder, under Edit.")


def _text_of(path: str, content: bytes) -> str:
    if (text := text_in(content)) is None:
        raise Refusal("invalid_params", f"{path} is not text. Replace it with another file.")
    return text


def _description(form: Form, was: str) -> str:
    if not form["description"].strip():
        raise bad_field("is required: a model reads it to decide when to use this", "description")
    return as_typed(form["description"], was)


def _skill_with_rows(form: Form, draft: Draft, files: Files) -> Skill:
    files.add(draft.contents)
    others = [file for file in draft.skill.files if file.path != MAIN_FILE]
    every = [*_rows(form, others, files, taken=MAIN_FILE), draft.skill.main_file]
    return Skill.parse(draft.skill.as_json() | {"files": every})


def _rows(form: Form, had: list[FolderFile], files: Files, taken: str = "") -> list[FolderFile]:
    """The files that the form's rows name. `had` are those that it was opened with."""
    before = {str(index): file for index, file in enumerate(had)}
    listed: dict[str, FolderFile] = {}
    for index, row in enumerate(form.rows("files")):
        try:
            file = _file_in(row, before.get(row["origin"]), files)
            if file.path in listed or file.path == taken:
                raise bad_field("is that of another file", "path")
        except Refusal as refusal:
            faults = [Fault(("files", index, *place), cause) for place, cause in refusal.faults]
            raise (Refusal.of(faults, refusal.code) if faults else refusal) from None
        listed[file.path] = file
    return list(listed.values())


def _file_in(row: Form, old: FolderFile | None, files: Files) -> FolderFile:
    uploads, executable = row.files("upload"), "executable" in row
    path = row["path"].strip() or (uploads[-1].name if uploads else "")
    if old and not uploads:
        return FolderFile.parse(old.model_dump() | {"path": path, "executable": executable})
    if not (uploads or row["text"]):  # a browser forgets the chosen file on a reload
        raise bad_field("choose a file for it, or type its text")
    files.add([content := uploads[-1].content if uploads else row["text"].encode()])
    return FolderFile.of(path, content, executable)
