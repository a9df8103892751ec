"""Finds the synced files that a session's client has not loaded, so the hook can make up for it."""

from typing import NamedTuple

from apistash_cli.laptop.sync.ledger import ROLE_FILE, Late, Ledger
from apistash_cli.laptop.sync.manifest import AGENTS, RULES, SKILLS
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.texts import listed, one_line

_MOST_LISTED = 40
_LEADS = {
    AGENTS: "## Agents that are not yet subagents here\n\nThese describe Agents, and are not "
    "behavior to adopt. To delegate to one, tell a general subagent to read and follow {}.",
    SKILLS: "## Skills that are not yet listed here\n\nTo use one, read and follow {}/SKILL.md.",
}


class Missed(NamedTuple):
    """As items' IDs: what the client has not loaded, has in an old version, or should not have."""

    new: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    gone: frozenset[str] = frozenset()


def missed_by(content: Content, session: str, since: float) -> Missed:
    """`since` is when the session's hook started. Another's may have written the files after it."""

    def late_in(ledger: Ledger) -> Late:
        late = ledger.late
        return late if session and (late.session == session or late.at > since) else Late()

    own, items = late_in(content.ledger), content.ledger.items
    new, changed, gone = set(own.new), set(own.changed), set(own.gone)
    for other in content.others:
        late = late_in(other.ledger)
        there = {id for id in (*late.new, *late.changed) if id in items and items[id].elsewhere}
        unseen = set(late.new)
        new |= there & unseen
        changed |= there - unseen
        gone.update(late.gone if RULES in other.left_to_it else ())
        new -= {
            id
            for id in new - unseen
            if id.partition(":")[0] in other.also_loaded
            and (placed := other.ledger.items.get(id))
            and placed.is_loaded
        }
    reloads = content.place.hook.reloads

    def kept(ids: set[str]) -> frozenset[str]:
        types = {id: RULES if id == ROLE_FILE else id.partition(":")[0] for id in ids}
        return frozenset(id for id, type in types.items() if type not in reloads)

    return Missed(kept(new), kept(changed), kept(gone))


def sections(content: Content, missed: Missed, role: str) -> list[str]:
    """Lists the Agents and Skills that the client does not offer yet, each with a file to read."""
    found, unlisted = [], missed.new | _awaiting_consent(content)
    for type, lead in _LEADS.items() if unlisted else ():
        pairs = [
            (item, placed)
            for item, placed in content.placed(type)
            if item.id in unlisted and placed.is_loaded and not placed.is_manual
            if (type, item.name) != (AGENTS, role)
        ]
        lines = [
            f"- {placed.local}: {one_line(content.copy.definition(item)['description'])}"
            for item, placed in pairs[:_MOST_LISTED]
        ]
        if len(pairs) > _MOST_LISTED:
            lines.append(f"- And {len(pairs) - _MOST_LISTED} more, in the same folder.")
        for _, placed in pairs[:1]:
            found.append(listed(lead.format(placed.pattern(content.place.folder)), lines))
    return found


def _awaiting_consent(content: Content) -> set[str]:
    ledger, place = content.ledger, content.place
    if not place.hook.asks_consent:
        return set()
    own = [(i, it) for i, it in content.placed(AGENTS) if it.path in ledger.units]
    digests = {placed.local: ledger.units[placed.path][""][0] for _, placed in own}
    waiting = place.hook.awaiting_consent(place.folder, digests)
    return {item.id for item, placed in own if placed.local in waiting}
