"""Plans one client's files. It writes nothing, and renders only the items that have changed."""

from collections.abc import Callable, Mapping

from apistash import __version__
from apistash_cli.clients import formats
from apistash_cli.clients.marks import LIBRARY, LISTING
from apistash_cli.clients.translate.items import write
from apistash_cli.laptop.sync import budget, texts, unlisted
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.item_files import ItemFiles
from apistash_cli.laptop.sync.ledger import Ledger, Placed
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, RULES, Item, Manifest
from apistash_cli.laptop.sync.names import local_names
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.texts import MARGIN, TITLE, Rule, Texts, joined
from apistash_cli.laptop.sync.wanted import Plan, of_text
from apistash_cli.system.state import short_id
from apistash_cli.text.names import file_name

_RULES_FILE = f"{LIBRARY}/rules.md"
# Rules are copied into each subagent's file if they are this short, or take this much in all.
_SHORT_RULES, _ALL_COPIES = 1_000, 200_000


class Planner:
    def __init__(
        self,
        place: Place,
        copy: Copy,
        before: Ledger,
        intact: set[str],
        elsewhere: Mapping[str, Placed],
        is_free: Callable[[str], bool],
    ) -> None:
        """`intact` has the units that are still as the ledger `before` says.

        `elsewhere` has the items that the client gets from other folders. `is_free` says whether
        a sync may write a unit.
        """
        self._place, self._copy, self._is_free = place, copy, is_free
        self._before, self._intact, self._elsewhere = before, intact, elsewhere
        self._client, self._hook = place.formats, place.hook
        self._texts = Texts(copy, place.folder, with_tools=True)
        self._plan = Plan({}, set(), {})
        self._files = ItemFiles(place, copy, is_free, self._plan)
        self._common = short_id(__version__, copy.login, place.folder, bool(place.room))

    def plan(self, manifest: Manifest) -> Plan:
        """`manifest` is the place's view."""
        place, role = self._place, self._place.role_in(manifest)
        items = [item for item in manifest.chosen(role, place.only) if item.is_ready]
        # Only the name of a team's item depends on the past, and a ledger may be a stranger's.
        earlier = self._before.items | dict(self._elsewhere)
        had = {id: file_name(it.local) for id, it in earlier.items() if "/" in id}
        names = local_names(items, had, self._client)
        too_many = self._left_out(manifest, role.selected, list(filter(self._is_offered, items)))

        # Rules go first, since a subagent is told of those that its client does not apply.
        rules = []
        for item in (each for each in items if each.type == RULES):
            fits = item.id not in too_many
            placed = self._add(item, names[item.id], fits)
            rules.append(Rule(item, names[item.id], placed.is_loaded, fits))
        subagents = {item.id for item in items if item.type == AGENTS} - too_many
        rules_for = self._rules_for_subagents(rules, len(subagents))
        # Plugins go last, since a part of one gives way to an item of the same name.
        for item in sorted(items, key=lambda item: item.type == PLUGINS):
            if item.type != RULES:
                told = rules_for(item.name) if item.id in subagents else ""
                self._add(item, names[item.id], item.id not in too_many, told)

        if left := [(i, path) for i in items if (path := self._plan.items[i.id].unlisted)]:
            entries = ((item, self._copy.definition(item), path) for item, path in left)
            self._files.add_text(texts.INDEX, unlisted.index(place.folder, entries))
        self._list_plugins(manifest)
        for path, text in self._hook.own_files.items() if place.root else ():
            self._files.add_text(path, text)
        agent = manifest.agent(role.selected)
        own = self._texts.role(agent, names[agent.id]) if agent else ""
        return self._with_role(own, rules, role.selected, len(left))

    def _add(self, item: Item, local: str, fits: bool, rules: str = "") -> Placed:
        """Plans one item. If nothing that decides its files has changed, it keeps them."""
        other, is_offered = self._elsewhere.get(item.id), self._is_offered(item)
        if other and other.unlisted and (fits or item.type == RULES):
            other = None
        how = is_offered, fits, item.is_disarmed, item.when_asked
        placed = Placed(local, short_id(self._common, item.stamp, local, other, how, rules)[:10])
        old = self._before.items.get(item.id)
        if old and old.key == placed.key and self._can_keep(old.units):
            placed = old
            self._plan.kept.update(old.units)
        elif other and other.unlisted:
            placed = placed._replace(unlisted=other.unlisted)
        elif fits:
            placed = self._files.place(item, placed, other, is_offered, rules)
        else:
            placed = self._files.unlisted(item, placed)
        self._plan.items[item.id] = placed
        return placed

    def _can_keep(self, units: tuple[str, ...]) -> bool:
        return self._intact.issuperset(units) and self._plan.units.keys().isdisjoint(units)

    def _is_offered(self, item: Item) -> bool:
        """False for a role that `--only` leaves out, which then is no subagent."""
        return item.type == RULES or item.matches(self._place.only)

    def _left_out(self, manifest: Manifest, role: str, offered: list[Item]) -> set[str]:
        """The IDs of the items for which the session's lists have no room."""
        # What another folder has, the client loads from there, whether or not there is room.
        there = {id: it for id, it in self._elsewhere.items() if not it.unlisted}
        inherited = (i for i in manifest.items if i.id in there and not there[i.id].is_manual)
        own = (item for item in offered if item.id not in there)
        return budget.left_out(self._place, own, role, manifest.asking.list_budget, inherited)

    def _list_plugins(self, manifest: Manifest) -> None:
        if every := [item for item in manifest.items if item.type == PLUGINS]:
            from apistash_cli.laptop.sync import plugin_items

            held, listing = plugin_items.held(self._place, self._copy, every, self._plan.items)
            if listing:
                self._plan.units[LISTING] = {"/marketplace.json": of_text(listing)}
            self._plan = self._plan._replace(plugins=held)

    def _rules_for_subagents(self, rules: list[Rule], agents: int) -> Callable[[str], str]:
        """Gives, by an Agent's name, what its file must say about Rules."""
        if not self._hook.subagents_load_rules:
            rules = [rule._replace(is_loaded=False) for rule in rules]
        elif self._place.briefs_subagents:
            rules = []
        elif not self._place.room and self._place.has_rules:
            rules = [rule for rule in rules if rule.item.fact("agents")]  # the role file has others
        if not (rules := [rule for rule in rules if rule.needs_words]):
            return lambda _: ""
        for_any = self._texts.rules(rules, None)
        if not self._place.briefs_subagents:
            for_some = [rule.item for rule in rules if rule.item.fact("agents")]
            size = len(for_any) + sum(
                len(self._copy.definition(i)["instructions"]) for i in for_some
            )
            if size <= _SHORT_RULES or size * agents <= _ALL_COPIES:
                common = "" if for_some else for_any
                return lambda role: common or self._texts.rules(rules, role)
        self._files.add_text(_RULES_FILE, for_any + "\n")
        lead = (
            "If you were given no apistash Rules, first"
            if self._place.briefs_subagents
            else "First"
        )
        pointer = f"{lead} read and follow {(self._place.folder / _RULES_FILE).as_posix()}."
        return lambda _: pointer

    def _with_role(self, own: str, rules: list[Rule], role: str, left_out: int) -> Plan:
        """Puts the role and Rules in a rule file, if no hook runs or has room for them."""
        place, has_rules = self._place, self._place.has_rules
        if place.room and not has_rules:
            return self._plan
        more = self._texts.more(0 if place.room else left_out)  # which a hook says otherwise
        text = joined([own, self._texts.rules(rules, role), more])
        plan = self._plan._replace(needs=texts.length(text) + MARGIN)
        if not text or plan.needs <= place.room:
            return plan
        lead = "This role is for the user's own task. A subagent takes only the Rules."
        lead = lead if own else "No role is loaded here. Call `bootstrap` for one, if you have it."
        text = joined([TITLE, lead, text]) + "\n"
        path = f"{LIBRARY}/role.md"
        if has_rules:
            rule = formats.Item(RULES, "_apistash", {"instructions": text}, place.kind)
            [(path, file)] = write(self._client, rule).files.items()
            text = (file.content or b"").decode(errors="surrogateescape")
        if not self._is_free(path):
            return plan
        self._files.add_text(path, text)
        return plan._replace(role_file=path)
