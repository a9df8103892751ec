"""A folder with a SKILL.md, as a Skill: every file, byte for byte, with its executable bit."""

from collections.abc import Iterator

from apistash import Json
from apistash.analysis.skill_format import departures
from apistash.models.definitions.folder import MAX_FILE_BYTES
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash_cli.clients.formats import MANUAL_ONLY
from apistash_cli.clients.translate.skills import OUTSIDE, is_manual_only, own_paths
from apistash_cli.files.read import folders, front_matter
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.shared_files import shared_with
from apistash_cli.files.read.source import Source
from apistash_cli.system.disk import read_bytes, text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.front_matter import is_yes
from apistash_cli.text.names import name_for
from apistash_cli.text.sections import plain


def skill_from(at: Location) -> Source:
    """Reads the folder of the SKILL.md at `at`, with the shared files that it refers to."""
    file, folder = at.file, at.file.parent
    found, left_out = folders.files_in(folder, "skill", at.ignored)
    paths = list(found.values())
    files = {MAIN_FILE if path == file.name else path: each for path, each in found.items()}
    folders.check_sizes(files)
    shared = {f"{OUTSIDE}/{path}": each for path, each in shared_with(folder, paths).items()}
    warnings, reasons = list[str](), list[str]()
    try:
        folders.check_sizes(shared | files)
    except Failure as failure:
        warnings.append(f"the files beside it that it refers to are left out: {failure}")
        shared = {}
    contents = {path: read_bytes(each, MAX_FILE_BYTES) for path, each in (shared | files).items()}
    text = text_of(contents.get(MAIN_FILE, b""), file)
    skill = _named(at, *front_matter.read(text))
    warnings += departures(skill["front_matter"])
    warnings += _own_paths_in(skill, contents)
    entries = [
        (folders.entry(path, each, contents[path]), each) for path, each in (shared | files).items()
    ]
    if shared.keys() - files.keys():
        reasons.append("the files beside it that it refers to now go with it")
    if "folder" in skill:
        reasons.append("it now starts by its folder's name too")
    settings = skill["front_matter"]
    # Another file may say it. As a setting, it also holds where that file is withheld or unread.
    if not is_yes(settings.get(MANUAL_ONLY)) and is_manual_only(
        settings, lambda path: contents.get(path, b"").decode(errors="replace")
    ):
        settings[MANUAL_ONLY] = True
        reasons.append("no client now offers it to a model")
    if not front_matter.is_yaml(text):
        warnings.append("its front matter is not strict YAML, so some clients will misread it")
    warnings += left_out
    return Source(
        file,
        settings["name"],
        Skill.parse(skill | {"files": [entry for entry, _ in entries]}),
        warnings=warnings,
        blobs={entry.sha256: path for entry, path in entries},
        folder=folder,
        included=list(shared.values()),
        reread=", and ".join(reasons),
    )


def _named(at: Location, fields: Json, body: str) -> Json:
    """The Skill's `front_matter`, with what its client takes from elsewhere, and its `folder`."""
    folder, name = name_for(at.folders[-1] if at.folders else "", "skill"), fields.get("name", "")
    has_name, has_description = bool(name.strip()), bool(fields.get("description", "").strip())
    if at.client and at.client.names_skills_by_folder and at.folders[-2:-1] == ("skills",):
        if not has_description and body.strip():
            fields = fields | {"description": plain(body.strip().partition("\n")[0]) or folder}
        if "description" in fields and not (has_description and name in (folder, "")):
            name = name if name == name_for(name) else folder
            return {"front_matter": fields | {"name": name}, "folder": folder}
    if not has_description:
        needed = "a description" if has_name else "a name and a description"
        raise Failure(f"the front matter of SKILL.md needs {needed}")
    if has_name and name != name_for(name):
        raise Failure(
            f"'{name[:200]}' cannot be a name; in SKILL.md, write 'name: {name_for(name)}'"
        )
    return {"front_matter": fields | {"name": name if has_name else folder}}


def _own_paths_in(skill: Json, contents: dict[str, bytes]) -> Iterator[str]:
    """Warns of files that spell out the skill's own folder. A sync corrects only SKILL.md."""
    pattern = own_paths(skill)
    for path, content in contents.items():
        text = content.decode(errors="replace") if b"/skills/" in content else ""
        if path != MAIN_FILE and (found := pattern.search(text)):
            line = text.count("\n", 0, found.start()) + 1
            yield (
                f"{path}, line {line}: {found['path']} is not there in every client, "
                "so write that path from the skill's own folder"
            )
