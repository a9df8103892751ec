"""An item's files in one format: the native form, a skill, or what a sync gives a client."""

from collections.abc import Callable

from apistash import Json
from apistash.analysis.skill_format import departures
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.skill import Skill
from apistash.models.kinds import KINDS
from apistash_cli.clients import formats, registry
from apistash_cli.clients.formats import File, Item, Written
from apistash_cli.clients.translate.items import write
from apistash_cli.files.export import as_skill
from apistash_cli.files.read import native

FORMATS = ("native", *registry.PACKAGES, "skill")
TYPES = tuple(kind.type for kind in KINDS.values() if kind.synced)


def usual_types(format: str) -> tuple[str, ...]:
    """The types that are exported when --type is not given.

    A client's format has only one, since the client takes every file in a folder for one type.
    """
    own = {"native": TYPES, "skill": ("agents", "skills")}
    return own.get(format) or formats.of(format).exports


def form_of(item: Json, content: Definition, format: str, read: Callable[[str], bytes]) -> Written:
    """The item's files in a format. `read` gives a folder's file by its digest."""
    name, type = item["name"], item["type"]
    if isinstance(content, Plugin) and format != "skill":  # its folder is its form in any client
        return _as_stored(f"plugins/{name}", content)
    if format in registry.PACKAGES:
        client, definition = formats.of(format), content.as_json()
        name = client.file_name(type, name, definition)
        return _with_agents_on_top(write(client, Item(type, name, definition, "export", read=read)))
    if isinstance(content, Skill):
        folder = name if format == "skill" else f"skills/{name}"
        if content.folder and format == "native":  # `push` reads a folder's name only from there
            folder = f"{formats.default().folder}/skills/{content.folder}"
        return _as_stored(folder, content)
    if format == "native":
        if isinstance(content, Agent):
            path, text = f"{name}.md", native.write(item, content)
        else:
            path, text = f"{type}/{name}.md", native.write_other(KINDS[type].word, item, content)
        return Written({path: File.of(text)}, (path,))
    if isinstance(content, Agent):
        texts = as_skill.files_of(name, agent := content.as_json())
        files = {f"{name}/{path}": File.of(text) for path, text in texts.items()}
        return Written(files, (name,), lost=tuple(departures(as_skill.fields_of(name, agent))))
    return Written({}, lost=(f"the format {format} has no such files, so it is left out",))


def _as_stored(folder: str, content: Folder) -> Written:
    files = {f"{folder}/{f.path}": File(f.sha256, None, f.executable) for f in content.files}
    return Written(files, (folder,))


def _with_agents_on_top(written: Written) -> Written:
    """Drops `agents/` from the paths, so that `export .claude/agents` fills that folder."""
    return written._replace(
        files={path.removeprefix("agents/"): file for path, file in written.files.items()},
        units=tuple(unit.removeprefix("agents/") for unit in written.units),
    )
