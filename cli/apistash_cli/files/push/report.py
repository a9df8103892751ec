"""What `push` prints."""

from collections import Counter

from apistash.analysis.tokens import agent_tokens, estimate_tokens
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import Skill
from apistash_cli.files.push.store import Stored
from apistash_cli.files.read.find import Found
from apistash_cli.files.read.identify import Placed
from apistash_cli.remote.api import Json
from apistash_cli.system import output

_MARKS = {
    "new": ("+", "green"),
    "updated": ("~", "yellow"),
    "proposed": ("?", "cyan"),
    "unchanged": ("=", "dim"),
}
_SKIPPED_SHOWN = 10


def entry_for(stored: Stored, in_full: bool) -> Json:
    file, source, content = stored.file, stored.file.source, stored.file.source.definition
    entry = {"path": str(source.path), "name": file.name, "version": stored.version}
    entry |= {"type": source.type, "space": file.space, "change": file.change}
    if stored.proposal:
        entry |= {"change": "proposed", "proposal": stored.proposal}
    if isinstance(content, Rule):
        entry |= {"globs": content.globs, "load_when": content.load_when, "agents": content.agents}
    if isinstance(content, Skill):
        entry |= {"files": len(content.files), "files_sent": stored.files_sent}
    if in_full and isinstance(content, Agent):
        before, after = (agent_tokens(a).at_start for a in (source.unsplit or content, content))
        entry["estimated_tokens_at_start"] = {"before": before, "after": after}
        entry["components"] = [
            {"key": c.key, "load_when": c.load_when, "reason": source.reasons.get(c.key, "")}
            | {"estimated_tokens": estimate_tokens(c.instructions)}
            for c in content.components
        ]
    return entry


def warn(files: list[Placed], found: Found) -> None:
    for file in files:
        for warning in file.source.warnings:
            output.warn(f"{file.source.path}: {warning}.")
        if file.gave_way:
            output.warn(
                f"{file.source.path}: the name '{file.source.name}' is taken, so this is "
                f"'{file.name}'. If both are one thing, delete the copy and pass --overwrite."
            )
    agents = (file.source.definition for file in files)
    if any({"tools", "model"} & a.front_matter.keys() for a in agents if isinstance(a, Agent)):
        output.note("Settings such as tools and model are kept for export and sync, not for MCP.")
    for each in found.failed:
        output.note(f"failed: {each['path']}: {each['reason']}", "red")


def show(entries: list[Json], found: Found, dry_run: bool) -> None:
    for each in entries:
        mark, style = _MARKS[each["change"]]
        place = f"{each['space']}/" if ":" in each["space"] else ""
        saved = f"proposal {each['proposal']}" if "proposal" in each else f"v{each['version']}"
        line = f"{mark} {place}{each['name']}{_what(each)}  {saved}  {each['path']}"
        output.say(line, style)
        _show_components(each)
    for each in found.skipped[:_SKIPPED_SHOWN]:
        output.say(f"  skipped {each['path']}: {each['reason']}", "dim")
    if more := len(found.skipped[_SKIPPED_SHOWN:]):
        output.say(f"  skipped {more:,} more; --json lists them all", "dim")
    counts = Counter(each["change"] for each in entries)
    counts.update(skipped=len(found.skipped), failed=len(found.failed))
    summary = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "Nothing was stored"
    output.say(f"{summary}.{' Nothing was changed.' * dry_run}", "bold")


def _what(entry: Json) -> str:
    if entry["type"] == "rules":
        when = "on demand" if entry["load_when"] else "always on"
        return f" (Rule, {'for ' + ' '.join(entry['globs']) if entry['globs'] else when})"
    if entry["type"] == "skills":
        return f" (Skill, {output.count(entry['files'], 'file')})"
    return " (Prompt)" if entry["type"] == "prompts" else ""


def _show_components(entry: Json) -> None:
    for part in entry.get("components", ()):
        mode = "on demand" if part["load_when"] else "always on"
        facts = "; ".join(filter(None, (f"~{part['estimated_tokens']:,} tokens", part["reason"])))
        output.say(f"    {mode}  {part['key']} ({facts})", "cyan" if part["load_when"] else "")
        if part["load_when"]:
            output.say(f"               {part['load_when']}", "dim")
    if tokens := entry.get("estimated_tokens_at_start"):
        before, after = tokens["before"], tokens["after"]
        output.say(f"    Tokens at start, estimated: {before:,} before, {after:,} after.", "bold")
