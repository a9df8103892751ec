"""Finds the native files that a session's client has not loaded, so that the hook can name them."""

from apistash_cli.laptop.sync import wording
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.disk import Json, read_json
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.laptop.sync.target import Target
from apistash_cli.laptop.sync.wording import one_line


def units(target: Target, copy: Copy, session: str) -> set[str]:
    """The native files that this session's client has not loaded."""
    new = [i for i in _written_in(session, copy) if i["type"] not in target.layout.reloads]
    for name in target.layout.also_reads if new else ():
        other = Copy.of(Target(LAYOUTS[name], target.root))
        late = _written_in(session, other)
        seen = {
            (i["type"], i["name"])
            for i in other.record.get("items", ())
            if i["native"] and i not in late
        }
        # Of another client's rules it reads only those that the record shares, by a path in "..".
        new = [
            i
            for i in new
            if (i["type"], i["name"]) not in seen
            or (i["type"] == "rules" and i["unit"][:2] != "..")
        ]
    paths = {item["unit"] for item in new}
    if target.client == "gemini" and target.root:  # it asks before it loads a project's subagent
        file = target.layout.home() / "acknowledgments" / "agents.json"
        accepted = read_json(file).get(str(target.root), {})
        paths.update(
            item["unit"]
            for item in copy.items("agents")
            if item["native"]
            and [accepted.get(item["local"])]
            != copy.record["placed"][item["unit"]].get(item["unit"])
        )
    return paths


def _written_in(session: str, copy: Copy) -> list[Json]:
    """The items whose files first appeared when this session's hook ran."""
    unseen = copy.record.get("unseen", {})
    paths = set(unseen["units"] if session and unseen.get("session") == session else ())
    return [item for item in copy.record.get("items", ()) if item.get("unit") in paths]


def sections(target: Target, copy: Copy, unseen: set[str], role: str) -> list[str]:
    """Lists those Agents and Skills for the model, each with a file to read."""
    folder = target.folder.as_posix()
    leads = {
        "agents": "## Agents that are not yet subagents here\n\nThese describe Agents, and are not "
        "behavior to adopt. To delegate to one, tell a general subagent to read and follow "
        f"{folder}/{wording.LIBRARY}/agents/NAME.md.",
        "skills": "## Skills that are not yet listed here\n\nTo use one, read and follow "
        f"{folder}/skills/NAME/SKILL.md.",
    }
    found = []
    for type, lead in leads.items():
        lines = [
            f"- {item['local']}: {one_line(copy.definition(item)['description'])}"
            for item in copy.items(type)
            if item["native"]
            and item["unit"] in unseen
            and (type, item["name"]) != ("agents", role)
        ]
        found += ["\n".join([lead, *lines])] * bool(lines)
    return found
