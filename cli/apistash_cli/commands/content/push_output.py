"""What `push` prints."""

from collections import Counter

from apistash import Json
from apistash.analysis.tokens import agent_tokens, estimate_tokens
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.folder import Folder
from apistash.models.definitions.rule import Rule
from apistash.models.kinds import KINDS
from apistash.models.space import Space
from apistash_cli.commands.content.sharing import who_gets
from apistash_cli.files.change import Change
from apistash_cli.files.desired import Desired
from apistash_cli.files.read.found import Found
from apistash_cli.files.walk import IGNORED, OURS
from apistash_cli.system import output

_WORDS = {"create": "new", "update": "updated", "rename": "renamed"}
_MARKS = {
    "new": ("+", "green"),
    "updated": ("~", "yellow"),
    "renamed": (">", "yellow"),
    "proposed": ("?", "cyan"),
    "unchanged": ("=", "dim"),
}
_SKIPPED_SHOWN = _NAMES_SHOWN = 10


def entry_for(item: Desired, change: Change | None, in_full: bool) -> Json:
    source, content, old = item.source, item.definition, item.old
    assert source is not None
    version = old["version"] if old else 1
    if change:
        is_new_text = old and old["digest"] != content.digest()
        version = change.version or (old["latest_version"] + 1 if old and is_new_text else version)
    entry: Json = {"path": str(source.path), "name": item.key[2], "version": version}
    entry |= {"type": item.type, "space": item.space, "change": "unchanged"}
    entry |= _settings_of(item)
    if change:
        entry["change"] = "proposed" if change.proposal else _WORDS[change.action]
        entry |= {k: v for k, v in change.as_json().items() if k in ("proposal", "was", "reason")}
    if isinstance(content, Rule):
        entry |= {"globs": content.globs, "load_when": content.load_when, "agents": content.agents}
    if isinstance(content, Folder):
        entry |= {"files": len(content.files), "files_sent": change.files_sent if change else 0}
    if in_full and isinstance(content, Agent):
        before, after = (agent_tokens(a).at_start for a in (source.unsplit or content, content))
        entry["estimated_tokens_at_start"] = {"before": before, "after": after}
        entry["components"] = [
            {"key": c.key, "load_when": c.load_when, "reason": source.reasons.get(c.key, "")}
            | {"estimated_tokens": estimate_tokens(c.instructions)}
            for c in content.components
        ]
    return entry


def _settings_of(item: Desired) -> Json:
    """`exposed`, `optional` and `library`, as they are once it is stored."""
    new = {"exposed": True, "optional": KINDS[item.type].starts_optional, "library": False}
    before = {name: item.old[name] for name in new} if item.old else new
    return before | item.sharing | ({} if item.exposed is None else {"exposed": item.exposed})


def warn(items: list[Desired], found: Found) -> None:
    for note in found.notes:
        output.warn(note)
    for source in (item.source for item in items if item.source):
        for warning in source.warnings:
            output.warn(f"{source.path}: {warning}.")
    agents = (item.definition for item in items)
    if any({"tools", "model"} & a.front_matter.keys() for a in agents if isinstance(a, Agent)):
        output.note("Settings such as tools and model are kept for export and sync, not for MCP.")


def show(entries: list[Json], found: Found, dry_run: bool) -> None:
    for each in entries:
        mark, style = _MARKS[each["change"]]
        place = f"{each['space']}/" if ":" in each["space"] else ""
        saved = f"proposal {each['proposal']}" if "proposal" in each else f"v{each['version']}"
        line = f"{mark} {place}{each['name']}{_what(each)}  {saved}  {each['path']}"
        output.say(line + (f"  (was {each['was']})" if "was" in each else ""), style)
        if "reason" in each:
            output.say(f"    {each['reason']}", "dim")
        _show_components(each)
    _show_skipped(found.skipped)
    counts = Counter(each["change"] for each in entries)
    counts.update(skipped=len(found.skipped), failed=len(found.failed))
    summary = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "Nothing was stored"
    output.say(f"{summary}. Nothing was changed." if dry_run else f"{summary}.", "bold")
    _show_who_gets([each for each in entries if each["change"] != "proposed"], dry_run)


def _show_who_gets(entries: list[Json], dry_run: bool) -> None:
    audiences = Counter(map(who_gets, entries))
    for audience, count in audiences.items():
        goes = "would go" if dry_run else "goes" if count == 1 else "go"
        output.say(f"{output.count(count, 'item')} {goes} to {audience}.")
    asked = [each for each in entries if each["optional"] and each["exposed"]]
    if asked and not dry_run:
        names = [Space.labelled(each["space"]).prefix + each["name"] for each in asked]
        shown = " ".join(names) if len(names) <= _NAMES_SHOWN else "NAME"
        output.say(f"To ask for {'it' if len(asked) == 1 else 'them'}: apistash add {shown}")


def _show_skipped(skipped: list[dict[str, str]]) -> None:
    """Names every file that git ignores, and some of the others. Synced files are only counted."""
    ignored = [each for each in skipped if each["reason"] == IGNORED]
    others = [each for each in skipped if each["reason"] not in (IGNORED, OURS)]
    for each in (*ignored, *others[:_SKIPPED_SHOWN]):
        output.say(f"  skipped {each['path']}: {each['reason']}", "dim")
    if more := len(others[_SKIPPED_SHOWN:]):
        output.say(f"  skipped {more:,} more; --json lists them all", "dim")
    if synced := len(skipped) - len(ignored) - len(others):
        output.say(f"  skipped {synced:,} that apistash wrote, since they are no sources", "dim")


def _what(entry: Json) -> str:
    if entry["type"] == "rules":
        when = "on demand" if entry["load_when"] else "always on"
        return f" (Rule, {'for ' + ' '.join(entry['globs']) if entry['globs'] else when})"
    if "files" in entry:
        return f" ({KINDS[entry['type']].noun}, {output.count(entry['files'], 'file')})"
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
        unsplit = "" if before == after else f" Without the split it would take {before:,}."
        output.say(f"    It takes about {after:,} tokens at a task's start.{unsplit}", "bold")
