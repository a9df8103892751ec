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
    def __init__(self, place: Place, copy: Copy, is_free: Callable[[str], bool]) -> None:
        """`is_free` says whether a unit's place is ours to write."""
        self._place, self._copy, self._is_free = place, copy, is_free
        self._client, self._hook = place.formats, place.hook
        self._texts = Texts(copy, place.folder, with_tools=True)
        self._by_hook = bool(place.room) and self._hook.briefs_subagents
        self._plan = Plan({}, set(), {})
        self._files = ItemFiles(place, copy, is_free, self._plan)

    def plan(
        self, manifest: Manifest, before: Ledger, intact: set[str], elsewhere: Mapping[str, Placed]
    ) -> Plan:
        """`intact` has the units that are as `before` says. `elsewhere` is held by others.

        `manifest` is the place's view.
        """
        place, role = self._place, self._place.role_in(manifest)
        items = [item for item in manifest.chosen(role, place.only) if item.is_ready]
        had = {id: it.local for id, it in (before.items | dict(elsewhere)).items()}
        # Only the name of a team's item depends on the past, and a ledger may be a stranger's.
        had = {id: file_name(local) for id, local in had.items() if "/" in id}
        names = local_names(items, had, self._client)
        common = short_id(__version__, self._copy.login, place.folder, bool(place.room))
        offered = {i.id: i for i in items if i.type == RULES or i.matches(place.only)}
        too_many = self._left_out(offered, role.selected, manifest.asking.list_budget, elsewhere)

        def add(item: Item, rules: str = "") -> None:
            id, other, is_offered = item.id, elsewhere.get(item.id), item.id in offered
            if other and other.unlisted and (id not in too_many or item.type == RULES):
                other = None
            how = is_offered, id in too_many, item.is_disarmed, item.when_asked
            key = short_id(common, item.stamp, names[id], other, how, rules)[:10]
            old = before.items.get(id)
            is_whole = old and intact.issuperset(old.units)
            if (
                old
                and old.key == key
                and is_whole
                and self._plan.units.keys().isdisjoint(old.units)
            ):
                self._plan.items[id] = old
                self._plan.kept.update(old.units)
            elif other and other.unlisted:
                self._plan.items[id] = Placed(names[id], key, unlisted=other.unlisted)
            else:
                placed = Placed(names[id], key)
                self._plan.items[id] = (
                    self._files.unlisted(item, placed)
                    if id in too_many
                    else self._files.place(item, placed, other, is_offered, rules)
                )

        # Rules go first, since a subagent is told of those that its client does not apply.
        for item in (rule_items := [item for item in items if item.type == RULES]):
            add(item)
        rules = [
            Rule(i, names[i.id], self._plan.items[i.id].is_loaded, i.id not in too_many)
            for i in rule_items
        ]
        agents = sum(item.type == AGENTS and item.id not in too_many for item in items)
        rules_for = self._rules_for_subagents(rules, agents)
        # Plugins go last, since a part of one gives way to an item of the same name.
        for item in sorted(items, key=lambda item: item.type == PLUGINS):
            if item.type != RULES:
                is_subagent = item.type == AGENTS and item.id not in too_many
                add(item, rules_for(item.name) if is_subagent else "")
        if left := [(i, path) for i in items if (path := self._plan.items[i.id].unlisted)]:
            entries = ((item, self._copy.definition(item), path) for item, path in left)
            self._files.add_text(texts.INDEX, unlisted.index(place.folder, entries))
        self._list_plugins(manifest)
        for path, text in self._hook.own_files.items() if place.root else ():
            self._files.add_text(path, text)
        agent = manifest.agent(role.selected)
        own = self._texts.role(agent, names[agent.id]) if agent else ""
        return self._with_role(own, rules, role.selected, len(left))

    def _left_out(
        self, offered: dict[str, Item], role: str, most: int, elsewhere: Mapping[str, Placed]
    ) -> set[str]:
        """What another folder lists is listed here too, whether or not this one has room."""

        def is_applied(rule: Item) -> bool:
            return self._client.applies(rule.facts or {}, self._place.kind)

        too_many = budget.left_out(
            offered.values(), role, most, is_applied, self._place.root is None
        )
        return too_many - {id for id, placed in elsewhere.items() if not placed.unlisted}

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
        elif self._by_hook:
            rules = []
        elif not self._place.room and self._client.has_rules(self._place.kind):
            rules = [rule for rule in rules if rule.item.fact("agents")]  # the role file has others
        if not (rules := [rule for rule in rules if rule.needs_words]):
            return lambda _: ""
        for_any = self._texts.rules(rules, None)
        if not self._by_hook:
            for_some = [rule.item for rule in rules if rule.item.fact("agents")]
            size = len(for_any) + sum(
                len(self._copy.definition(i)["instructions"]) for i in for_some
            )
            if size <= _SHORT_RULES or size * agents <= _ALL_COPIES:
                common = "" if for_some else for_any
                return lambda role: common or self._texts.rules(rules, role)
        self._files.add_text(_RULES_FILE, for_any + "\n")
        lead = "If you were given no apistash Rules, first" if self._by_hook else "First"
        pointer = f"{lead} read and follow {(self._place.folder / _RULES_FILE).as_posix()}."
        return lambda _: pointer

    def _with_role(self, own: str, rules: list[Rule], role: str, left_out: int) -> Plan:
        """Puts the role and Rules in a rule file, if no hook runs or has room for them."""
        place, has_rules = self._place, self._client.has_rules(self._place.kind)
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
