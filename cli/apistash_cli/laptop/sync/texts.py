"""A role and its Rules as compact Markdown, the same in a hook's context and in a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from apistash_cli.clients.marks import LIBRARY
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.manifest import BORROWED, Item
from apistash_cli.text import globs
from apistash_cli.text.names import file_name

TITLE = "# apistash"
# A line for each item that the budget for lists leaves out.
INDEX = f"{LIBRARY}/unlisted.md"
# The characters that a hook needs besides those of the role and Rules.
MARGIN = 1_000
GLOB_HINT = "You read or change a file that matches "


class Rule(NamedTuple):
    item: Item
    local: str
    # Whether the reader's client applies it from a rule file.
    is_loaded: bool
    # False if the budget for lists leaves out its hint.
    is_listed: bool = True

    @property
    def needs_words(self) -> bool:
        return self.is_listed and (not self.is_loaded or bool(self.item.fact("load_when")))


class Texts(NamedTuple):
    copy: Copy
    # The client's folder.
    folder: Path
    # Whether the reader is likely to have apistash's MCP tools.
    with_tools: bool

    def role(self, item: Item, local: str) -> str:
        agent = self.copy.definition(item)
        parts = [f"## Your role: {item.name}, version {item.version}", agent["identity"]]
        hints = []
        for component in agent["components"]:
            if "load_when" in component:
                key = component["key"]
                hints.append(_hint(key, file_name(key), one_line(component["load_when"])))
            elif component["instructions"].lstrip().startswith("#"):
                parts.append(component["instructions"])
            else:
                parts.append(f"### {one_line(component['name'])}\n\n{component['instructions']}")
        tool = f"`agent_context` (agent `{item.name}`)" if item.when_asked != BORROWED else ""
        how = self._how(tool, f"{context_folder(local)}/KEY.md")
        return joined([*parts, listed(f"### Load each KEY once it applies\n\n{how}", hints)])

    def rules(self, rules: Iterable[Rule], role: str | None) -> str:
        """The Rules that join a role, but for what the client applies by itself.

        With None for the role, a Rule that is for some roles is listed with the condition.
        """
        # No tool takes the name of another team's Rule, so those are listed apart.
        parts, hints = [], {"`rule_context`": list[str](), "": list[str]()}
        for rule in rules:
            item = rule.item
            if not rule.needs_words or (role is not None and not item.joins(role)):
                continue
            for_some = item.fact("agents") if role is None else None
            if item.is_always_on and not for_some:
                text = self.copy.definition(item)["instructions"]
                parts.append(f"## Rule: {item.name}, version {item.version}\n\n{text}")
                continue
            when = [f"Your role's name matches {' or '.join(for_some)}."] if for_some else []
            hint = _hint(item.name, rule.local, " ".join([*when, self._condition(rule)]).strip())
            hints["" if item.when_asked == BORROWED else "`rule_context`"].append(hint)
        for tool, lines in hints.items():
            how = self._how(tool, rule_path("NAME"))
            parts.append(listed(f"## Load each Rule once it applies\n\n{how}", lines))
        return joined(parts)

    def more(self, count: int) -> str:
        """Says that the lists leave out so many items, and how to find them."""
        if not count:
            return ""
        tool = "call the apistash `search` tool if you have it, or else " if self.with_tools else ""
        return (
            f"## There is more\n\n{count:,} more skills, Agents and Rules are not listed. Before a "
            f"task that one may cover, search for it: {tool}grep {self.folder.as_posix()}/{INDEX}, "
            "which has a line for each, or run `apistash search WORDS`."
        )

    def _condition(self, rule: Rule) -> str:
        item = rule.item
        conditions = [item.fact("load_when")]
        if item.is_disarmed:
            conditions = [self.copy.definition(item).get("load_when")]
        if not rule.is_loaded and (scope := item.fact("globs")):
            conditions.append(GLOB_HINT + globs.in_words(scope))
        return " Or: ".join(one_line(each) for each in conditions if each)

    def _how(self, tool: str, path: str) -> str:
        read = f"read {self.folder.as_posix()}/{path}"
        how = f"call {tool} if you have it, or else {read}" if tool and self.with_tools else read
        return f"To do so, {how}."


def agent_path(local: str) -> str:
    return f"{LIBRARY}/agents/{local}.md"


def context_folder(local: str) -> str:
    return f"{LIBRARY}/context/{local}"


def rule_path(local: str) -> str:
    return f"{LIBRARY}/rules/{local}.md"


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def joined(parts: Iterable[str]) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def listed(lead: str, lines: list[str]) -> str:
    return "\n".join([lead, *lines]) if lines else ""


def some_of(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def by_cause(causes: Iterable[tuple[str, str]]) -> list[str]:
    """Given pairs of a cause and an item's name, returns one sentence for each cause."""
    names: dict[str, list[str]] = {}
    for cause, name in causes:
        names.setdefault(cause, []).append(name)
    return [f"{some_of(each)}: {cause}." for cause, each in names.items()]


def length(text: str) -> int:
    """Counts characters as the clients' JavaScript does, where an emoji is two."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def _hint(name: str, file: str, when: str) -> str:
    return f"- {name}: {when}" if file == name else f"- {name} ({file}.md): {when}"
