"""An Agent as a client's subagent."""

from apistash import Json
from apistash_cli.clients.formats import File, Formats, Item, Written, tool_names
from apistash_cli.clients.translate.limits import limit_for
from apistash_cli.clients.translate.settings import Kept
from apistash_cli.text.names import name_for


def write(client: Formats, item: Item) -> Written:
    kept = Kept(client, item)
    limit = limit_for(client, kept)
    settings = kept.accepted() | limit.settings
    if not kept.is_own:
        settings = dict(client.agent_defaults) | settings
    elif isinstance(settings.get("tools"), str | list) and tool_names(settings["tools"]) is None:
        del settings["tools"]  # it limits nothing
    carried, unenforced = {*settings, *limit.carried}, limit.unenforced
    for name in {each.most_turns for each in kept.authors} & kept.all.keys() - carried:
        if client.most_turns and type(turns := kept.all[name]) is int and turns > 0:
            settings.setdefault(client.most_turns, turns)
        else:
            unenforced += (f"{client.title} cannot enforce its {name}",)
        carried.add(name)
    # The settings keep the order in which they were typed.
    settings = {name: settings[name] for name in kept.all | settings if name in settings}
    fields = _names(client, item, kept) | {
        "description": item.definition["description"] or item.name
    }
    body = whole_text(item.definition) if item.text is None else item.text
    path = client.agent_file.format(item.name)
    return Written(
        {path: File.of(client.agent_text(fields | settings, body))},
        (path,),
        fields["name"],
        limits_tools="tools" in settings,
        lost=kept.lost(carried) + limit.lost,
        unenforced=kept.unenforced(carried) + unenforced,
    )


def limits_tools(client: Formats, agent: Json) -> bool:
    """Whether the subagent gets only listed tools, and so probably none of apistash's."""
    return write(client, Item("agents", "any", agent, text="")).limits_tools


def whole_text(agent: Json) -> str:
    """The Agent as one text. A component that would load on demand states its condition."""
    parts = [agent["identity"].strip("\n")]
    for component in agent["components"]:
        heading, newline, rest = headed(component).partition("\n")
        if condition := component.get("load_when"):
            heading += f"\n\n> Applies when: {' '.join(condition.split())}"
        parts.append(heading + newline + rest)
    return "\n\n".join(filter(None, parts)) + "\n"


def headed(component: Json) -> str:
    """A component's text, with its name as a heading if it has none."""
    text: str = component["instructions"].strip("\n")
    return text if text.startswith("#") else f"## {component['name']}\n\n{text}"


def _names(client: Formats, item: Item, kept: Kept) -> Json:
    """The fields that name it. Other files may use its author's spelling, as in Test Writer."""
    shown = kept.display_name
    if not isinstance(shown, str) or client.file_name("agents", name_for(shown)) != item.name:
        return {"name": item.name}  # it had no other, or has since been renamed
    key = client.display_name or ("name" if kept.is_own else "")
    return {"name": item.name} | ({key: shown} if key else {})
