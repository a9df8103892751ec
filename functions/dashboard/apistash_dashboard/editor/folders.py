"""Content that is a folder of files: reading its files, and editing it through a form.

The editor holds the description and the text of the main file, and a row for each other file.
"""

import base64
import hashlib
from collections.abc import Iterable

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import FolderFile
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.definitions.skill_draft import Draft, instructions_in, split_main_file
from apistash.models.errors import Fault, Refusal, bad_field
from apistash.operations import ops
from apistash.services.content.models.items import ItemDetail
from apistash.services.versions.diff import text_in
from apistash_dashboard.editor.line_ends import as_typed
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
    """As many as one request returns, and always the first."""
    proposal = getattr(detail, "proposal", None)
    found = visit.ask(
        ops.skills.read(
            paths=list(paths),
            proposal=proposal,
            space=detail.item.space,
            name=detail.item.name,
            version=detail.version,
        )
    ).files
    return {file.path: base64.b64decode(file.content) for file in found}


def as_form(visit: Visit, detail: ItemDetail) -> Form:
    """The editor's fields: for one file if the address names it, and else for the whole folder."""
    if path := visit.query["file"]:
        return Form.of({"text": _text_of(path, read(visit, detail, [path])[path])})
    return Form.of(
        {
            "description": detail.definition["front_matter"]["description"],
            "instructions": instructions_in(read(visit, detail, [MAIN_FILE])[MAIN_FILE]),
            "files": [file for file in detail.definition["files"] if file["path"] != MAIN_FILE],
        }
    )


def created(form: Form, name: str, files: Files) -> Skill:
    Skill.check_name(name)
    draft = Draft.new(name, _description(form, ""), form["instructions"])
    return _with_rows(form, draft, files)


def edited(visit: Visit, skill: Skill, files: Files) -> Skill:
    """What the form makes of the version that it was opened on. The rest keeps its bytes."""
    form, draft = visit.form, Draft(skill, [])
    if path := visit.query["file"]:
        if (file := skill.file(path)) is None:
            raise Refusal("not_found", f"It has no file {path}.")
        content = as_typed(form["text"], _text_of(path, files.read(file))).encode()
        files.add([content])
        return draft.with_files([(FolderFile.of(path, content, file.executable), content)]).skill
    main_file = files.read(skill.main_file)
    was = str(skill.front_matter["description"]), split_main_file(main_file)[1]
    description, instructions = _description(form, was[0]), as_typed(form["instructions"], was[1])
    if (description, instructions) != was:
        draft = draft.with_main_file(main_file, instructions, description=description)
    return _with_rows(form, draft, files)


def _text_of(path: str, content: bytes) -> str:
    if path == MAIN_FILE:
        raise Refusal("invalid_params", f"{path} is edited with the whole folder, under Edit.")
    if (text := text_in(content)) is None:
        raise Refusal("invalid_params", f"{path} is not text. Replace it with another file.")
    return text


def _description(form: Form, was: str) -> str:
    if not form["description"].strip():
        raise bad_field("is required: a model reads it to decide when to use this", "description")
    return as_typed(form["description"], was)


def _with_rows(form: Form, draft: Draft, files: Files) -> Skill:
    """The draft's main file, and the files that the form's rows name."""
    files.add(draft.contents)
    others = (file for file in draft.skill.files if file.path != MAIN_FILE)
    before = {str(index): file for index, file in enumerate(others)}
    listed: dict[str, FolderFile] = {}
    for index, row in enumerate(form.rows("files")):
        try:
            file = _file_in(row, before.get(row["origin"]), files)
            if file.path in listed or file.path == MAIN_FILE:
                raise bad_field("is that of another file", "path")
        except Refusal as refusal:
            faults = [Fault(("files", index, *place), cause) for place, cause in refusal.faults]
            raise (Refusal.of(faults, refusal.code) if faults else refusal) from None
        listed[file.path] = file
    every = [*listed.values(), draft.skill.main_file]
    return Skill.parse(draft.skill.as_json() | {"files": every})


def _file_in(row: Form, old: FolderFile | None, files: Files) -> FolderFile:
    uploads, executable = row.files("upload"), "executable" in row
    path = row["path"].strip() or (uploads[-1].name if uploads else "")
    if old and not uploads:
        return FolderFile.parse(old.model_dump() | {"path": path, "executable": executable})
    if not (uploads or row["text"]):  # a browser forgets the chosen file on a reload
        raise bad_field("choose a file for it, or type its text")
    files.add([content := uploads[-1].content if uploads else row["text"].encode()])
    return FolderFile.of(path, content, executable)
