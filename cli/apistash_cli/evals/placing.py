"""A version as the files that make a client take it up in a project."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from apistash.analysis.folder_runs import runs_of
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.kinds import KINDS
from apistash_cli.clients import formats, plugins, setup
from apistash_cli.clients.formats import File, Formats, Item, Place
from apistash_cli.clients.headless import Plugin
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.clients.translate.items import write
from apistash_cli.clients.translate.plugins import layout_in
from apistash_cli.evals import wording
from apistash_cli.evals.runner import Given
from apistash_cli.evals.subject import Version
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import file_name


def with_item(given: Given, client: Formats, version: Version) -> Given:
    """Adds the version to what a case starts with. A Prompt is in the prompt already."""
    if not (version.files or _has_rule_file(client, version)):
        return given._replace(
            files={**given.files, **_as_instructions(client, version, given.files)}
        )
    item = _item(client, version, "project")
    written = write(client, item)
    lost = (*written.unenforced, *written.lost)
    if not written.files:
        raise Failure(f"{version.name} cannot be evaluated in this client: {lost[0]}.")
    files = {
        f"{client.folder}/{path}": file._replace(content=item.read(file.sha256))
        if file.content is None
        else file
        for path, file in written.files.items()
    }
    given = given._replace(files={**given.files, **files}, lost=lost)
    if KINDS[version.type].is_program:
        return _switched_on(given, client, item, f"{client.folder}/{written.units[0]}")
    if written.offered:
        return given
    # Only a person may start this Skill, so the prompt does.
    main = f"{client.folder}/{written.units[-1]}/{MAIN_FILE}"
    return given._replace(prompt=f"Follow {main}.\n\n{given.prompt}")


def copies_at_home(client: Formats, version: Version) -> Iterator[Path]:
    """The person's own copies of the item, such as a sync's, that the client loads everywhere."""
    others = (name for name, types in client.also_reads.items() if version.type in types)
    for each in (client, *map(formats.of, others)):
        if version.files or _has_rule_file(each, version):
            units = write(each, _item(each, version, "home")).units
            yield from filter(Path.exists, (each.home() / unit for unit in units))


def runnable_in(version: Version) -> list[str]:
    given = version.definition.parse(_definition(version))
    return runs_of(given, lambda file: version.files[file.path].content or b"")


def _has_rule_file(client: Formats, version: Version) -> bool:
    return version.type == "rules" and client.applies(_definition(version))


def _switched_on(given: Given, client: Formats, plugin: Item, folder: str) -> Given:
    layout = layout_in(plugin)
    assert layout, "or it would have had no files"
    servers = tuple(each.name for each in layout.servers)
    if plugins.of(client.name).loads_whole:
        return given._replace(plugin=Plugin(plugin.name, folder, servers, layout.rules))
    off = (f"{client.title} is not given the MCP server {name}" for name in servers)
    return given._replace(lost=(*given.lost, *off))


def _item(client: Formats, version: Version, place: Place) -> Item:
    definition = _definition(version)
    contents = {file.sha256: file.content or b"" for file in version.files.values()}
    name = client.file_name(version.type, version.name, definition)
    return Item(version.type, name, definition, place, read=contents.__getitem__)


def _definition(version: Version) -> dict[str, object]:
    """The definition as a run gets it: without its cases and, for a Rule, for every role."""
    definition, given = version.definition.as_json(), version.given_files()
    if version.files:
        definition["files"] = [each for each in definition["files"] if each["path"] in given]
    return definition | ({"agents": []} if version.type == "rules" else {})


def _as_instructions(
    client: Formats, version: Version, there: Mapping[str, File]
) -> dict[str, File]:
    """Says what the hook would say, in a file that the client loads at its start."""
    files = {}

    def on_condition(when: str, name: str, text: str) -> str:
        files[path := f"{client.folder}/{LIBRARY}/{file_name(name)}.md"] = File.of(text)
        return f"Read and follow {path} once this applies: {' '.join(when.split())}"

    if not (text := wording.instructions_of(version, on_condition)):
        return {}
    if client.has_rules("project"):
        written = write(client, Item("rules", "_apistash", {"instructions": text}))
        return files | {f"{client.folder}/{path}": it for path, it in written.files.items()}
    # No file is under this root, so the adapter names the one that a new project would get.
    root = Path("/no/project")
    own = setup.of(client.name)
    names = (each.relative_to(root).as_posix() for each in own.instruction_files(root))
    usual = (own.instruction_file(root) or root).name
    path = next((name for name in names if name in there), usual)
    before = wording.text_in(there[path]) if path in there else None
    return files | {path: File.of(f"{before}\n\n{text}\n" if before else f"{text}\n")}
