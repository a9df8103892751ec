"""The text that a change replaces, and the text that it brings. A folder's is in its files."""

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, FolderFile, files_of
from apistash.services.versions.diff import Difference, differences
from apistash_cli.files.desired import Desired, stored_key
from apistash_cli.files.state import State
from apistash_cli.remote import folder_files


def texts_that_change(now: State, item: Desired, old: Definition | None) -> list[Json]:
    """How an item differs from its stored version, in the form that `content/diff` gives."""
    new = item.definition
    if not isinstance(new, Folder):
        found = differences(old.as_json() if old else {}, new.as_json())
        return [each.model_dump() for each in found if old or each.new not in ("[]", "{}")]
    before = with_texts(files_of(old), stored_files(now, item, old))
    found = differences(before, with_texts(new.files, changed_files(item, old)))
    return [each.model_dump() for each in found if is_worth_showing(each)]


def changed_files(item: Desired, old: Definition | None) -> dict[str, bytes]:
    """The files on the disk that the stored version lacks, by path."""
    before = set(files_of(old))
    new = (file for file in files_of(item.definition) if file not in before)
    return {file.path: folder_files.unchanged(item.blobs[file.sha256], file.sha256) for file in new}


def stored_files(now: State, item: Desired, old: Definition | None) -> dict[str, bytes]:
    """The stored version's files that the disk lacks, by path."""
    if item.old is None:
        return {}
    kept, where = set(files_of(item.definition)), now.where(stored_key(item.old))
    gone = [file for file in files_of(old) if file not in kept]
    return folder_files.fetch(now.api, where, item.old["version"], gone)


def where_of(where: Json) -> Json:
    return {key: where[key] for key in ("account", "type", "space", "name")}


def is_worth_showing(found: Difference) -> bool:
    """Whether to show a difference in a file. Its digest and size would only repeat its text."""
    if found.field == "executable":
        return found.change == "changed" or found.new == "true"
    return found.field == "content"


def with_texts(files: list[FolderFile], contents: dict[str, bytes]) -> Json:
    texts = {f.path: folder_files.as_text(f, contents[f.path]) for f in files if f.path in contents}
    return {"files": [file.model_dump() | {"text": texts.get(file.path)} for file in files]}
