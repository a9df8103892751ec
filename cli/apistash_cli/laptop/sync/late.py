"""Finds the synced files that a session's client has not loaded, so the hook can make up for it."""

from typing import NamedTuple

from apistash_cli.laptop.sync.ledger import ROLE_FILE, Late, Ledger
from apistash_cli.laptop.sync.manifest import AGENTS, RULES, SKILLS, type_in
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.texts import listed, one_line
from apistash_cli.system.project_file import checkout_of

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

    @property
    def stale(self) -> frozenset[str]:
        """What the client lacks the current version of."""
        return self.new | self.changed


def missed_by(content: Content, session: str, since: float) -> Missed:
    """Finds what was written after a session's client may have read its folders.

    `since` is when its hook started. Another session's hook may have written files after that.
    """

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
            if type_in(id) in other.also_loaded
            and (placed := other.ledger.items.get(id))
            and placed.is_loaded
        }
    borrowed = _borrowed(content, new)
    new -= borrowed.keys()
    changed.update(id for id, is_same in borrowed.items() if not is_same)
    reloads = content.place.hook.reloads

    def kept(ids: set[str]) -> frozenset[str]:
        types = {id: RULES if id == ROLE_FILE else type_in(id) for id in ids}
        return frozenset(id for id, type in types.items() if type not in reloads)

    return Missed(kept(new), kept(changed), kept(gone))


def _borrowed(content: Content, new: set[str]) -> dict[str, bool]:
    """The Agents that a new worktree got from the main checkout, and whether each is current."""
    place, items = content.place, content.ledger.items
    agents = {id for id in new if type_in(id) == AGENTS and id in items}
    checkout = checkout_of(place.root) if agents and place.root else None
    if not (checkout and checkout.main != checkout.top and place.hook.borrows_subagents):
        return {}
    files = {place.folder / items[id].path for id in agents}
    folder = next(iter(files)).parent
    if set(folder.iterdir()) - files - {folder / ".gitignore"}:  # so it was there before
        return {}
    main = Ledger.read(checkout.main / place.folder.relative_to(checkout.top))
    loaded = (id for id in agents if id in main.items and main.items[id].is_loaded)
    return dict.fromkeys(loaded, main.state == content.manifest.state)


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
