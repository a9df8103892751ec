"""`apply --diff`: the text that a change replaces, and the text that it brings."""

from pathlib import Path

from apistash.models.definitions.base import Definition
from apistash.models.definitions.skill import MAX_FILE_BYTES, Skill
from apistash.services.content.models.diff import differences
from apistash_cli.commands.content.diff_output import is_worth_showing
from apistash_cli.files.workspace.content import ContentChange
from apistash_cli.remote import skill_files
from apistash_cli.remote.api import Api, Json
from apistash_cli.system.disk import read_bytes


def texts_of(api: Api, change: ContentChange) -> list[Json]:
    """As `content/diff` gives them. A Skill's are those of its files."""
    old, new = change.stored, change.definition
    if not isinstance(new, Skill):
        found = differences(old.as_json() if old else {}, new.as_json())
        return [each.model_dump() for each in found if old or each.new not in ("[]", "{}")]
    before = old.files if isinstance(old, Skill) else []
    skill = {key: change.where[key] for key in ("account", "space", "name")}
    gone = [file for file in before if file not in new.files]
    stored = skill_files.fetch(api, skill, change.old["version"], gone) if change.old else {}
    local = {f.path: _read(change.blobs[f.sha256]) for f in new.files if f not in before}
    found = differences(_with_texts(old, stored), _with_texts(new, local))
    return [each.model_dump() for each in found if is_worth_showing(each)]


def _read(path: Path) -> bytes:
    return read_bytes(path, MAX_FILE_BYTES)


def _with_texts(skill: Definition | None, contents: dict[str, bytes]) -> Json:
    files = skill.files if isinstance(skill, Skill) else []
    texts = {f.path: skill_files.as_text(f, contents[f.path]) for f in files if f.path in contents}
    return {"files": [file.model_dump() | {"text": texts.get(file.path)} for file in files]}
