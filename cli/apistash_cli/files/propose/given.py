"""The change that a file asks for, when it is no synced file: a person's own, or a draft."""

import json
import re
import tempfile
from pathlib import Path

from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import Folder, FolderFile
from apistash.models.definitions.resource import Resource
from apistash.models.kinds import KINDS
from apistash_cli.files.propose.edit import Edit, Start, Subject
from apistash_cli.files.propose.folders import with_files
from apistash_cli.files.read import native
from apistash_cli.files.read.source import MAX_FILE_BYTES, Source
from apistash_cli.remote.folder_files import unchanged
from apistash_cli.system.disk import read_bytes, read_text
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import read_json, write_json
from apistash_cli.text.front_matter import block_of

# Beside a draft, it says what the draft was made from.
_START = ".apistash-start.json"
_DRAFTS = "apistash-propose-"


def of_source(subject: Subject, source: Source, start: Start | None) -> Edit:
    """An edit that replaces the item. A file with no front matter replaces only its text."""
    after = source.definition
    if start and not (source.blobs or _has_settings(source.path)):
        texts = ("instructions", "template", "arguments", "identity", "components")
        given = {name: value for name, value in after.as_json().items() if name in texts}
        after = after.parse(start.answer["definition"] | given)
    edit = Edit(subject, after, upstream=source.upstream)
    edit.add(unchanged(path, digest) for digest, path in source.blobs.items())
    return edit


def _has_settings(path: Path) -> bool:
    return path.suffix.lower() == ".toml" or bool(block_of(read_text(path, MAX_FILE_BYTES))[0])


def of_document(subject: Subject, path: Path, start: Start | None) -> Edit:
    """A Resource's text, or a Custom Tool's fields in JSON."""
    old = start.definition if start else None
    return Edit(subject, _plain(subject, old, read_text(path, MAX_FILE_BYTES), path))


def write_draft(subject: Subject, start: Start) -> Path:
    """Writes the item in a form that holds all of it. Of a folder, that is the main file."""
    definition, name = start.definition, subject.name.rpartition("/")[2]
    if isinstance(definition, Folder):
        name, content = Path(definition.main_path).name, start.read(definition.main_file)
    elif isinstance(definition, Resource):
        if definition.encoding == "base64":
            raise Failure(f"{subject} is not text. Replace it in the dashboard.")
        content = definition.content.encode()
    elif not KINDS[subject.type].synced:
        name, content = f"{name}.json", json.dumps(definition.as_json(), indent=2).encode()
    elif isinstance(definition, Agent):
        name, content = f"{name}.md", native.write({"name": name}, definition).encode()
    else:
        word = KINDS[subject.type].word
        name, content = f"{name}.md", native.write_other(word, {"name": name}, definition).encode()
    path = Path(tempfile.mkdtemp(prefix=_DRAFTS), re.sub(r"[^\w.-]", "_", name))
    path.write_bytes(content)
    was = {"subject": subject, "definition": definition.as_json(), "text": content.hex()}
    write_json(path.with_name(_START), was, durable=False)
    return path


def is_draft(path: Path) -> bool:
    return path.absolute().parent.name.startswith(_DRAFTS) and path.with_name(_START).is_file()


def of_draft(path: Path) -> Edit:
    was = read_json(path.with_name(_START))
    subject, old = Subject(*was["subject"]), bytes.fromhex(was["text"])
    edit = Edit(subject, before := model_of(subject.type).parse(was["definition"]), before)
    if (content := read_bytes(path, MAX_FILE_BYTES)) == old:
        return edit
    text = read_text(path, MAX_FILE_BYTES)
    if isinstance(before, Folder):
        content = (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()
        main = FolderFile.of(before.main_path, content, before.main_file.executable)
        edit.after = with_files(before, {main.path: main}, (old, content))
        edit.add([old, content])
    elif not KINDS[subject.type].synced:
        edit.after = _plain(subject, before, text, path)
    elif (source := native.read(path, text)).name != subject.name or source.type != subject.type:
        raise Failure("a proposal cannot change its name or its type")
    else:
        edit.after = source.definition
    return edit


def discard(draft: Path) -> None:
    for each in (draft, draft.with_name(_START)):
        each.unlink()
    if not any(draft.parent.iterdir()):
        draft.parent.rmdir()


def _plain(subject: Subject, old: Definition | None, text: str, path: Path) -> Definition:
    model = model_of(subject.type)
    if model is Resource:
        fields = (old.as_json() if old else {}) | {"content": text, "encoding": "text"}
        return model.parse(fields).named(subject.name)
    try:
        return model.parse(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise Failure(f"{path}: not valid JSON: {error}") from None
