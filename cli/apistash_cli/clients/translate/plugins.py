"""A Plugin as a client's files: whole if the client loads that format, and else part by part."""

import json
import posixpath
import re
from collections.abc import Iterator

from apistash import Json
from apistash.analysis import flat_front_matter
from apistash.models.plugin.layout import SERVERS, Layout, layout_of
from apistash.models.plugin.manifest import CLAUDE_MANIFEST, BadPlugin, json_in
from apistash_cli.clients import formats, plugins
from apistash_cli.clients.formats import NOT_IN_FORCE, WRITTEN_FOR, File, Formats, Item, Written
from apistash_cli.clients.marks import PLUGIN_FOLDER
from apistash_cli.clients.plugins import LAUNCHED
from apistash_cli.clients.translate import agents, plugin_servers, prompts, skills
from apistash_cli.system.failure import Failure
from apistash_cli.text import front_matter, names

# A hook on one of these can stop what an agent is about to do.
_GUARDING = ("pretooluse", "permissionrequest", "userpromptsubmit", "stop", "subagentstop")
_WRITERS = {"skills": skills.write, "agents": agents.write, "prompts": prompts.write}


def write(client: Formats, item: Item) -> Written:
    """Writes the Plugin's folder, which is the first unit, and any parts that the client needs.

    `item.folder` should be the whole path of the client's folder.
    """
    own, unit = plugins.of(client.name), f"{PLUGIN_FOLDER}/{item.name}"
    if not item.definition["files"]:
        return Written({}, unenforced=(f"{NOT_IN_FORCE}: no person has approved it",))
    if (layout := layout_in(item)) is None:
        return Written({}, unenforced=(f"{NOT_IN_FORCE}: some system cannot hold its paths",))
    files = {f["path"]: File(f["sha256"], None, f["executable"]) for f in item.definition["files"]}
    hooks, rules = guards_of(layout)
    off = [*(() if own.loads_whole else hooks), *(() if own.applies_rules else rules)]
    unenforced = [f"{NOT_IN_FORCE} in {client.title}: {' and '.join(off)}"] if off else []
    if own.loads_whole:
        files = _whole(client, item, layout, files)
        parts, lost = list[Written](), list[str]()
    else:
        parts, lost = list(_parts(client, item, layout)), list(_lost(client, layout))
    if not own.loads_whole or plugin_servers.for_claude_code(client.name, layout):
        files[LAUNCHED] = _json(plugin_servers.launched(layout))
    return Written(
        {f"{unit}/{path}": file for path, file in files.items()}
        | {path: file for part in reversed(parts) for path, file in part.files.items()},
        tuple(dict.fromkeys([unit, *(each for part in parts for each in part.units)])),
        item.name,
        lost=tuple(dict.fromkeys([*lost, *(each for part in parts for each in part.lost)])),
        unenforced=(*unenforced, *(f"{p.called}: {each}" for p in parts for each in p.unenforced)),
    )


def layout_in(item: Item) -> Layout | None:
    digests = {file["path"]: file["sha256"] for file in item.definition["files"]}
    try:
        layout = layout_of(digests, lambda path: item.read(digests[path]))
    except BadPlugin:
        return None
    return layout if all(map(names.is_safe_path, digests)) else None


def guards_of(layout: Layout) -> tuple[list[str], list[str]]:
    """In words: its hooks that can block, and its permission rules."""
    events = dict.fromkeys(hook.event for hook in layout.hooks if hook.event.lower() in _GUARDING)
    hooks = [f"its hooks on {', '.join(events)}"] if events else []
    return hooks, [f"its {kind} rules" for kind in layout.rules]


def with_own_name(text: str, layout: Layout, name: str) -> str:
    """Updates the plugin's name inside its tools' names, in case a collision has changed it."""
    old, new = (re.sub(r"[^\w-]", "_", each) for each in (layout.manifest["name"], name))
    return text.replace(f"plugin_{old}_", f"plugin_{new}_")


def _whole(client: Formats, item: Item, layout: Layout, stored: dict[str, File]) -> dict[str, File]:
    misleading = plugins.of(client.name).misleading
    files = {
        path: file
        for path, file in stored.items()
        if not path.lower().startswith(misleading) or path in layout.read_from[1:]
    }
    for path in files.keys() & layout.read_from:
        text = item.read(stored[path].sha256).decode("utf-8-sig")
        files[path] = File.of(with_own_name(text, layout, item.name), stored[path].executable)
    manifest = layout.manifest if CLAUDE_MANIFEST in files else {}
    needed: Json = {"name": item.name}
    if not manifest:
        needed["description"] = item.definition["description"]
    elif manifest.get("agents") and ".md" not in str(manifest["agents"]):
        # Claude Code loads nothing of a plugin whose manifest names a folder of agents.
        needed["agents"] = [f"./{path}" for path in layout.parts["agents"]]
    if manifest | needed != manifest:
        text = json.dumps(manifest | needed, indent=2)
        files[CLAUDE_MANIFEST] = File.of(with_own_name(text, layout, item.name))
    if portable := plugin_servers.for_claude_code(client.name, layout):
        had = json_in(SERVERS, item.read(stored[SERVERS].sha256)) if SERVERS in stored else {}
        files[SERVERS] = _json({"mcpServers": portable | had.get("mcpServers", had)})
    return files


def _parts(client: Formats, item: Item, layout: Layout) -> Iterator[Written]:
    """Writes each part as an item named PLUGIN-PART, where Claude Code would say PLUGIN:PART."""
    root = f"{item.folder or client.folder}/{PLUGIN_FOLDER}/{item.name}"
    stored, taken = {file["path"]: file for file in item.definition["files"]}, set[str]()
    for type, paths in layout.parts.items():
        for path in paths:
            text = item.read(stored[path]["sha256"]).decode(errors="replace")
            text = text.replace("${CLAUDE_PLUGIN_ROOT}", root)
            text = re.sub(
                rf"(?<![\w-]){re.escape(layout.manifest['name'])}:(?=[a-z])", f"{item.name}-", text
            )
            try:
                part = _WRITERS[type](client, _as_item(client, item, type, path, text))
            except Failure as failure:
                part = Written({}, lost=(f"{path} is left out: {failure}",))
            if not taken.isdisjoint(part.units):
                part = Written({}, lost=(f"{path} is left out, as another part has its name",))
            taken.update(part.units)
            yield part


def _as_item(client: Formats, plugin: Item, type: str, path: str, text: str) -> Item:
    fields, body = flat_front_matter.read(text)
    folder, stem = posixpath.split(path.removesuffix(".md"))
    usual = posixpath.basename(folder) if type == "skills" else stem
    own = usual if type == "prompts" else str(fields.get("name") or usual)
    name = client.file_name(type, names.name_for(f"{plugin.name}-{own}"))
    description = str(fields.get("description") or body.strip().partition("\n")[0][:200] or name)
    settings = fields | {"name": name, "description": description}
    definition: Json = {"description": description, "front_matter": settings}
    part = plugin._replace(type=type, name=name, definition=definition)
    if type == "skills":
        start = f"{folder}/" if folder else ""
        inside = (file for file in plugin.definition["files"] if file["path"].startswith(start))
        definition["files"] = [file | {"path": file["path"].removeprefix(start)} for file in inside]
        main = next(f["sha256"] for f in plugin.definition["files"] if f["path"] == path)
        text = front_matter.with_field(text, "name", name)
        return part._replace(read=lambda it: text.encode() if it == main else plugin.read(it))
    settings[WRITTEN_FOR] = formats.default().name
    definition |= {"template": body, "arguments": [], "identity": body, "components": []}
    return part


def _lost(client: Formats, layout: Layout) -> Iterator[str]:
    if any(hook.event.lower() not in _GUARDING for hook in layout.hooks):
        yield f"{client.title} does not run its hooks"
    yield from (f"{client.title} does not get {what}" for what, _ in layout.others)
    for name, entry in plugin_servers.remote(plugins.of(client.name), layout).items():
        if entry is None:
            yield f"{client.title} cannot be given the MCP server {name}, as that is set up"


def _json(value: Json) -> File:
    return File.of(json.dumps(value, indent=2) + "\n")
