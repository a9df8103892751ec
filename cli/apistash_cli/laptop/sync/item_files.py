"""Plans the files of one item: those that its client loads, and those that are read on demand."""

from collections.abc import Callable
from functools import partial

from apistash_cli.clients import formats
from apistash_cli.clients.formats import Written
from apistash_cli.clients.marks import ALL_OURS
from apistash_cli.clients.translate.agents import limits_tools
from apistash_cli.clients.translate.items import write
from apistash_cli.clients.translate.skills import MAIN_FILE
from apistash_cli.laptop.sync import texts, unlisted
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.ledger import Placed
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, PROMPTS, RULES, SKILLS, Item
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.texts import MARGIN, TITLE, Texts, joined
from apistash_cli.laptop.sync.wanted import Plan, of_bytes, of_file, of_text
from apistash_cli.text.names import file_name

_FROM_THE_HOOK = (
    "Take the role in your apistash context. If you have none, read and follow {}. If that fails "
    "too, report that your role is unavailable, and stop."
)


class ItemFiles:
    def __init__(
        self, place: Place, copy: Copy, is_free: Callable[[str], bool], plan: Plan
    ) -> None:
        """Its methods add their files to `plan`."""
        self._place, self._copy, self._is_free, self._plan = place, copy, is_free, plan
        self._client, self._hook = place.formats, place.hook
        self._texts = Texts(copy, place.folder, with_tools=True)

    def unlisted(self, item: Item, placed: Placed) -> Placed:
        """Plans an item for which the session's lists have no room."""
        if item.type == PROMPTS:
            return self.place(item, placed, None, True, "", is_listed=False)
        if item.type == SKILLS:
            aside = self.place(item, placed, None, True, "", is_listed=False)
            if aside.is_loaded and not aside.is_manual:
                return aside._replace(is_loaded=False, unlisted=f"{aside.path}/{MAIN_FILE}")
            # One that only a person may start is in no list, so it keeps its usual place.
            for unit in aside.units:
                del self._plan.units[unit]
            return self.place(item, placed, None, True, "")
        placed = self.place(item, placed, None, False, "")
        if item.type == RULES:
            return placed._replace(unlisted=texts.rule_path(placed.local))
        path = unlisted.agent_path(placed.local)
        self.add_text(path, self._texts.role(item, placed.local) + "\n")
        return placed._replace(units=(*placed.units, path), unlisted=path)

    def place(
        self,
        item: Item,
        placed: Placed,
        other: Placed | None,
        is_offered: bool,
        rules: str,
        is_listed: bool = True,
    ) -> Placed:
        """Adds an item's files to the plan, and returns its entry for the ledger.

        `other` is its entry in another folder that the client loads. If it is not `is_offered`,
        it gets only the files that are read on demand. `rules` is added to a subagent's text.
        """
        delivered, local = self._copy.delivered(item), placed.local
        definition, text = delivered["definition"], delivered.get("instructions")
        library: dict[str, dict[str, str]] = {}
        if item.type == AGENTS:
            late = (each for each in definition["components"] if "load_when" in each)
            if components := {f"/{file_name(c['key'])}.md": c["instructions"] for c in late}:
                library[texts.context_folder(local)] = components
            if is_offered and (other is None or other.holds_pointer):
                text = self._agent_text(item, local, rules, library)
        is_native = is_offered and other is None
        if item.type == RULES:
            is_native = is_native and self._client.applies(definition, self._place.kind)

        placed = placed._replace(
            withheld=tuple(delivered.get("withheld", ())),
            awaits_consent=bool(delivered.get("unagreed")),
        )
        if is_native and item.type == PLUGINS:
            placed = self._plugin(item, placed)
        elif is_native:
            given = formats.Item(item.type, local, definition, text=text, is_listed=is_listed)
            placed = self._native(item, placed, given)
            if item.type == PROMPTS and self._client.lists_commands:
                placed = placed._replace(is_manual=not is_listed)
        elif other:
            is_manual, called = other.is_manual, other.called or other.local
            placed = placed._replace(is_loaded=True, elsewhere=other.elsewhere, is_manual=is_manual)
            placed = placed._replace(called=called if called != local else "")
        if item.type == RULES and self._may_be_hinted(item, placed):
            library[texts.rule_path(local)] = {"": definition["instructions"]}
        for unit, files in library.items():
            self._plan.units[unit] = {rest: of_text(each) for rest, each in files.items()}
        return placed._replace(units=(*placed.units, *library))

    def _native(self, item: Item, placed: Placed, given: formats.Item) -> Placed:
        read = partial(self._copy.file, item)
        written = write(self._client, given._replace(place=self._place.kind, read=read))
        placed = placed._replace(lost=written.lost, unenforced=written.unenforced)
        if not written.units or not all(map(self._is_free, written.units)):
            # With no key it is planned again, so it arrives once its place is free.
            return placed._replace(key="" if written.units else placed.key, unenforced=())
        return self._with_units(placed, written, read)

    def _plugin(self, item: Item, placed: Placed) -> Placed:
        from apistash_cli.laptop.sync import plugin_items  # late, as most syncs have none

        given = plugin_items.given(self._place, self._copy, item, placed.local)
        withheld, taken = (
            self._copy.delivered(item).get("guards", ""),
            {*self._plan.units, *self._plan.kept},
        )
        placed, written = plugin_items.written(
            self._place, given, placed, withheld, taken, self._is_free
        )
        return self._with_units(placed, written, given.read) if written.units else placed

    def _with_units(self, placed: Placed, written: Written, read: Callable[[str], bytes]) -> Placed:
        for unit in written.units:
            files = self._plan.units[unit] = {
                path.removeprefix(unit): of_file(file, read)
                for path, file in written.files.items()
                if path == unit or path.startswith(f"{unit}/")
            }
            if unit.startswith(f"{SKILLS}/"):
                # Inside the folder, no other .gitignore can undo it, and no branch can replace it.
                own = files["/.gitignore"].content() + b"\n" if "/.gitignore" in files else b""
                files["/.gitignore"] = of_bytes(own + ALL_OURS.encode())
        called = written.called if written.called != placed.local else ""
        return placed._replace(
            units=written.units, is_loaded=True, called=called, is_manual=not written.offered
        )

    def _may_be_hinted(self, rule: Item, placed: Placed) -> bool:
        """Whether some reader may be told to load a Rule's text from its own file."""
        if rule.is_always_on:
            return bool(rule.fact("agents"))
        always_applied = RULES in self._hook.reloads and self._hook.subagents_load_rules
        return not (placed.is_loaded and always_applied) or bool(rule.fact("load_when"))

    def _agent_text(
        self, item: Item, local: str, rules: str, library: dict[str, dict[str, str]]
    ) -> str:
        # Only the hints for components name a tool, and finding out takes a second rendering.
        has_hints = texts.context_folder(local) in library
        with_tools = has_hints and not limits_tools(self._client, self._copy.definition(item))
        text = self._texts._replace(with_tools=with_tools).role(item, local)
        fits = texts.length(text) + MARGIN <= self._hook.room
        if self._place.briefs_subagents and self._hook.keeps_subagents and fits:
            library[path := texts.agent_path(local)] = {"": text + "\n"}
            return _FROM_THE_HOOK.format((self._place.folder / path).as_posix())
        return joined([TITLE, text, rules])

    def add_text(self, path: str, text: str) -> None:
        self._plan.units[path] = {"": of_text(text)}
