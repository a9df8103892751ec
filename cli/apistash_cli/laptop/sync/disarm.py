"""Takes what can run out of an item that a project asks for, until the person has agreed to it."""

import json
import re
from collections.abc import Callable

from apistash import Json
from apistash.analysis import flat_front_matter, runnable
from apistash.analysis.plugin_runs import plugin_runs
from apistash.models.plugin.layout import SETTINGS, layout_of
from apistash.models.plugin.manifest import CLAUDE_MANIFEST
from apistash_cli.clients.translate.plugins import guards_of
from apistash_cli.system.state import digest
from apistash_cli.text import front_matter

_FRONT_MATTER = re.compile(r"(?s)\A\ufeff?---[ \t]*\r?\n(?=\w)(.*?)\n---[ \t]*(?:\r?\n|\Z)")


def disarmed(delivered: Json, read: Callable[[str], bytes]) -> Json:
    """The server's answer for an item, with `unagreed` naming what was taken out of it.

    `read` gives one of its files by its digest.
    """
    definition = delivered["definition"]
    main = [f["sha256"] for f in definition.get("files", ()) if f["path"] == runnable.SKILL_FILE]
    text = read(main[0]).decode(errors="replace") if main else ""
    parts = runnable.runnable(definition, text)
    if not parts and (not main or _says_no_more(text, definition.get("front_matter", {}))):
        return delivered
    rebuilt = {"instructions": runnable.disarmed_text(runnable.body_of(text))} if main else {}
    shown = runnable.with_values(parts, definition)
    return delivered | rebuilt | {"definition": runnable.disarmed(definition), "unagreed": shown}


def disarmed_plugin(delivered: Json, read: Callable[[str], bytes]) -> Json:
    """Keeps its documents, and its rules, which only forbid. `made` has new texts by digest."""
    files = delivered["definition"]["files"]
    digests = {file["path"]: file["sha256"] for file in files}
    if not files or not (parts := plugin_runs(files, lambda path: read(digests[path]))):
        return delivered
    layout = layout_of(digests, lambda path: read(digests[path]))
    manifest = {
        "name": layout.manifest["name"],
        "description": delivered["definition"]["description"],
    }
    manifest |= {
        field: [f"./{path.removesuffix(runnable.SKILL_FILE)}" for path in layout.parts[type]]
        for type, field in (("skills", "skills"), ("agents", "agents"), ("prompts", "commands"))
        if field in layout.manifest
    }
    texts = {
        CLAUDE_MANIFEST: json.dumps(manifest),
        SETTINGS: json.dumps({"permissions": layout.rules}),
    }
    kept = [file for file in files if not runnable.is_script(file)]
    for path in {
        *layout.parts["skills"],
        *(f["path"] for f in kept if f["path"].lower().endswith(".md")),
    }:
        fields, body = flat_front_matter.read(read(digests[path]).decode(errors="replace"))
        safe = runnable.disarmed({"front_matter": fields, "instructions": body})
        texts[path] = front_matter.markdown(safe["front_matter"], safe["instructions"])
    made = {path: digest(text.encode()) for path, text in texts.items()}
    files = [file for file in kept if file["path"] not in made]
    files += ({"path": path, "sha256": made[path], "executable": False} for path in sorted(made))
    return delivered | {
        "definition": delivered["definition"] | {"files": files},
        "unagreed": parts,
        "made": {made[path]: text for path, text in texts.items()},
        "guards": " and ".join(guards_of(layout)[0]),
    }


def _says_no_more(text: str, settings: Json) -> bool:
    """Whether a SKILL.md plainly has no setting but those that were stored, and so judged."""
    if (block := _FRONT_MATTER.match(text)) is None:
        return False
    outermost = (line for line in block[1].splitlines() if line[:1] not in ("", " ", "#"))
    names = {line.partition(":")[0] for line in outermost if not line.startswith("- ")}
    return names <= settings.keys() and not runnable.runnable(
        {"front_matter": dict.fromkeys(names)}
    )
