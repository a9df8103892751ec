"""What a Plugin runs, in words. It uses only the standard library, as the hook asks it too."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from apistash import Json
from apistash.analysis import flat_front_matter
from apistash.analysis.runnable import is_script, runnable
from apistash.models.plugin.layout import Layout, layout_of

MAX_SHOWN = 2_000
MAX_LISTED = 1_000
# A client may load these even where the manifest names others.
_IN_A_USUAL_PLACE = re.compile(r"(?i)(agents|commands)/.*\.md")
# A sync never has Codex or Cursor load a plugin itself.
_NEVER_LOADED = re.compile(r"LICEN[CS]E|NOTICE|\.gitignore|\.(codex|cursor)-plugin/plugin\.json")


def plugin_runs(files: list[Json], read: Callable[[str], bytes]) -> list[str]:
    """Describes its hooks and servers, and then its scripts. `read` takes a file's path."""
    found = list(dict.fromkeys(map(_on_one_line, _in_plugin(files, read))))
    more = len(found) - MAX_LISTED
    return found if more <= 0 else [*found[:MAX_LISTED], f"{more:,} more, in its files"]


def _in_plugin(files: list[Json], read: Callable[[str], bytes]) -> Iterator[str]:
    layout = layout_of([file["path"] for file in files], read)
    yield from _declared(layout)
    parts = {path for paths in layout.parts.values() for path in paths}
    parts.update(file["path"] for file in files if _IN_A_USUAL_PLACE.fullmatch(file["path"]))
    for file in files:
        is_read = file["path"] in parts or file["path"] in layout.read_from
        is_read = is_read or bool(_NEVER_LOADED.fullmatch(file["path"]))
        if file["executable"] or (is_script(file) and not is_read):
            yield f"the file {file['path']}"
    for file in (file for file in files if file["path"] in parts):
        fields, body = flat_front_matter.read(read(file["path"]).decode(errors="replace"))
        found = runnable({"front_matter": fields, "instructions": body})
        yield from (f"{each}, in {file['path']}" for each in found)


def _declared(layout: Layout) -> Iterator[str]:
    for event, matcher, handler in layout.hooks:
        yield f"the hook on {event}{f' for {matcher}' if matcher else ''}: {_started(handler)}"
    for name, settings, _ in layout.servers:
        yield f"the MCP server {name}: {_started(settings)}"
    for what, settings in layout.others:
        yield f"{what}: {_started(settings) if isinstance(settings, dict) else _json(settings)}"
    for kind, rules in layout.rules.items():
        yield from (f"the {kind} rule {rule}" for rule in rules)


def _started(settings: Json) -> str:
    """Its command or address, and then every other setting, since any could change what runs."""
    rest = {name: value for name, value in settings.items() if name not in ("type", "matcher")}
    main = next((each for each in ("command", "url", "prompt") if each in rest), None)
    words = [str(rest.pop(main))] if main else []
    if isinstance(rest.get("args"), list):
        words.append(shlex.join(map(str, rest.pop("args"))))
    return " ".join(filter(None, [*words, f"(with {_json(rest)})" if rest else ""]))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _on_one_line(text: str) -> str:
    text = " ⏎ ".join(" ".join(line.split()) for line in text.splitlines())
    more = len(text) - MAX_SHOWN
    return text if more <= 0 else f"{text[:MAX_SHOWN]}… and {more:,} more characters, in its file"
