"""Carries an Agent's limit on tools into another client. What cannot be carried is named."""

import re
from typing import NamedTuple, get_args

from apistash import Json
from apistash_cli.clients.formats import BROWSING, Ability, Formats, tool_names
from apistash_cli.clients.translate.settings import Kept

_EVERYTHING = frozenset[Ability](get_args(Ability))
# What matters if an Agent can do it against its author's will. A shell can do all three.
_RISKS: dict[str, frozenset[Ability]] = {
    "run commands": frozenset({"shell"}),
    "change files": frozenset({"edit", "write"}),
    "use the web": BROWSING,
}


class Limit(NamedTuple):
    settings: Json
    # The kept settings that these stand for.
    carried: frozenset[str] = frozenset()
    lost: tuple[str, ...] = ()
    unenforced: tuple[str, ...] = ()


def limit_for(client: Formats, kept: Kept) -> Limit:
    listed = tool_names(kept.all.get("tools"))
    others = [each for each in kept.authors if each is not client]
    forbidden = frozenset[Ability]().union(*(each.forbids(kept.all) for each in others))
    carried = {name for name, v in kept.all.items() if any(c.forbids({name: v}) for c in others)}
    carried -= {name for each in others for name in each.other_limits("agents", kept.all)}
    if listed is not None or not isinstance(kept.all.get("tools"), dict):
        carried.add("tools")
    if kept.is_own or (listed is None and not forbidden):
        return Limit({}, frozenset(carried))
    allowed = (_EVERYTHING if listed is None else _doing(kept, listed)) - forbidden
    if client.tools:
        limit = _as_list(client, kept, listed, allowed, forbidden)
    else:
        limit = _as_switches(client, allowed, has_list=listed is not None)
    return limit._replace(carried=frozenset(carried))


def _as_list(
    client: Formats,
    kept: Kept,
    listed: list[str] | None,
    allowed: frozenset[Ability],
    forbidden: frozenset[Ability],
) -> Limit:
    """Translates the limit into the client's own list of tools.

    A tool with no counterpart there is left out, so the Agent never gains one.
    """
    own = [name for name in listed or () if _is_own(client, kept, name)]
    foreign = [name for name in listed or () if not _is_own(client, kept, name)]
    typed = kept.all.get("tools")
    if own and not foreign and not forbidden and (isinstance(typed, list) or client.tools_as_text):
        return Limit({"tools": typed})
    wanted = allowed if listed is None else allowed & _doing(kept, foreign)
    names = [*own, *(name for does, row in client.tools.items() if does in wanted for name in row)]
    names = [n for n in dict.fromkeys(names) if not client.abilities([_bare(n)]) & forbidden]
    gone = [name for name in foreign if not _doing(kept, [name]) & client.tools.keys()]
    lost = (f"{client.title} has no tool like {', '.join(gone)}",) if gone else ()
    return Limit(
        {"tools": ", ".join(names) if client.tools_as_text and names else names}, lost=lost
    )


def _as_switches(client: Formats, allowed: frozenset[Ability], has_list: bool) -> Limit:
    """Translates the limit for a client that has switches, such as read-only, and no list."""
    settings = client.switches(allowed)
    possible = _EVERYTHING - client.forbids(settings)
    gained = [risk for risk, does in _RISKS.items() if does & possible and not does & allowed]
    unenforced = (f"in {client.title} it can also {' and '.join(gained)}",) if gained else ()
    lost = (
        (f"{client.title} takes no list of tools, so it keeps any MCP tools",) if has_list else ()
    )
    return Limit(settings, lost=lost, unenforced=unenforced)


def _doing(kept: Kept, tools: list[str]) -> frozenset[Ability]:
    """What these tools can do, in any client that the Agent may have been written for."""
    return frozenset[Ability]().union(*(each.abilities(tools) for each in kept.authors))


def _is_own(client: Formats, kept: Kept, name: str) -> bool:
    if client not in kept.authors:
        return False
    if client.knows_tool(name):
        return True
    is_anothers = any(each.knows_tool(_bare(name)) for each in kept.authors if each is not client)
    return not is_anothers and bool(re.fullmatch(client.other_tools, name))


def _bare(name: str) -> str:
    """`Bash` for `Bash(git log:*)`."""
    return name.partition("(")[0]
