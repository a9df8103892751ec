"""What a client's formats.py declares: where its files are, and what each of them can say.

An adapter subclasses `Formats`. The defaults promise nothing: no setting, no tool and no syntax.
clients/translate/ writes an item from these declarations, and files/read/ reads a file by them.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from apistash import Json
from apistash_cli.clients import registry
from apistash_cli.text import front_matter, names

# Where the files go: a project's folder, the person's own, or a folder that `export` fills.
Place = Literal["project", "home", "export"]
# Whether a setting's value has the shape that the client takes.
Check = Callable[[Any], bool]
Ability = Literal["read", "find", "search", "edit", "write", "shell", "fetch", "web", "delegate"]

CHANGING: frozenset[Ability] = frozenset({"edit", "write", "shell"})
BROWSING: frozenset[Ability] = frozenset({"fetch", "web"})
# Among an item's settings, the client whose file it came from. See `translate.items.needs_mark`.
WRITTEN_FOR = "written_for"
# The start of what every session is told about a Plugin's guard that its client does not apply.
NOT_IN_FORCE = "not in force"
MANUAL_ONLY = "disable-model-invocation"
# While a command's text is translated, this stands for what the user types after the command.
ARGUMENTS = "\0"


def _no_files(sha256: str) -> bytes:
    raise LookupError(f"no file has the digest {sha256}")


class Item(NamedTuple):
    type: str
    # Its name among this client's files, once any collision is settled.
    name: str
    definition: Json
    place: Place = "project"
    # In place of an Agent's own text, or of what follows the front matter of a SKILL.md.
    text: str | None = None
    # Gives one of a folder's files by its digest.
    read: Callable[[str], bytes] = _no_files
    # The client's folder as a model should spell it, if that is not the usual way.
    folder: str = ""
    # False keeps it out of the client's lists. A Skill then goes where the client does not look.
    is_listed: bool = True


class File(NamedTuple):
    sha256: str
    # None for one of a folder's stored files, which is written as it is.
    content: bytes | None
    executable: bool = False

    @classmethod
    def of(cls, text: str, executable: bool = False) -> "File":
        content = text.encode(errors="surrogateescape")
        return cls(hashlib.sha256(content).hexdigest(), content, executable)


class Written(NamedTuple):
    # By their paths from the client's folder. There are none if it has no form for the item.
    files: dict[str, File]
    # The files and folders that are each replaced in one step. The first is the main one.
    units: tuple[str, ...] = ()
    # The name by which the client knows it.
    called: str = ""
    # False if only a person may start it.
    offered: bool = True
    limits_tools: bool = False
    # What the client cannot express, each as a phrase. The restrictions stand apart.
    lost: tuple[str, ...] = ()
    unenforced: tuple[str, ...] = ()


class Loads(NamedTuple):
    """The client loads each file with this ending, in or below this folder of its own."""

    type: str
    folder: str
    ending: str


class Piece(NamedTuple):
    """A part of a command's text: plain words, a shell command's output, or a file's text."""

    kind: Literal["text", "shell", "file"]
    text: str


class Formats:
    name: str
    title: str

    # Where its files are.
    folder: str
    home_folder: str
    home_variable = ""
    loads: tuple[Loads, ...] = ()
    # The endings that make a file this client's wherever it is kept, each with its type.
    endings: Mapping[str, str] = {}
    # The names of the files whose instructions it applies to the whole folder that holds them.
    instruction_files: tuple[str, ...] = ()
    # By another client's name, the types that it loads from that one's folder too.
    also_reads: Mapping[str, tuple[str, ...]] = {}
    # Whether Markdown that is kept in no client's folder is taken to be in its form.
    is_default = False
    # The types that `export` writes unless it is told which.
    exports: tuple[str, ...] = ("agents",)

    # By type, the settings that it is known to accept.
    settings: Mapping[str, Mapping[str, Check]] = {}
    # A pattern for the models that it can run. Another vendor's would make it fail.
    models: str

    # Agents.
    agent_file: str
    # The settings that make another client's agent a subagent here.
    agent_defaults: Mapping[str, Any] = {}
    # The field that holds the text in a TOML file, by type.
    toml_text: Mapping[str, str] = {}
    # The setting for a name such as "Test Writer", and the one that limits an agent's turns.
    display_name = ""
    most_turns = ""
    # Its tools' names by what they do, if an agent can list them. Then its other names for them.
    tools: Mapping[Ability, tuple[str, ...]] = {}
    tool_aliases: Mapping[str, tuple[Ability, ...]] = {}
    # A pattern for the names of its other tools.
    other_tools = "(?!)"
    # Whether it writes them with commas, and not as a list.
    tools_as_text = False
    # Its own agents, each with whether that one only reads.
    built_in_agents: Mapping[str, bool] = {}

    # Rules.
    rule_file = ""
    # The key of a rule's globs. "bare" text has no quotes, which would become part of them.
    globs_key = ""
    globs_as: Literal["list", "text", "bare"] = "text"
    # Whether a rule with no globs waits to be chosen. Otherwise it is always on.
    rules_wait = False
    hides_comments = False

    # Prompts. With no file for a command, one becomes a skill that only a person can start.
    command_file = ""
    # What it replaces with the text after a command, and whether it replaces $1 too.
    arguments = ""
    numbers_arguments = False
    # Whether it lists its commands for the model, as it does skills.
    lists_commands = False

    # Skills.
    has_manual_skills = False
    # Whether /NAME is the folder's name, and SKILL.md needs no name or description.
    names_skills_by_folder = False
    # What it replaces with a skill's folder.
    skill_variable = ""

    def home(self) -> Path:
        """The person's own folder, which the client loads in every project."""
        return Path(os.environ.get(self.home_variable) or Path.home() / self.home_folder)

    def file_name(self, type: str, name: str, definition: Json | None = None) -> str:
        """The name that an item wants among this client's files."""
        if self.names_skills_by_folder:
            name = (definition or {}).get("folder") or name
        if type in ("skills", "prompts") and len(name) > names.MAX_SKILL_NAME:
            return names.hashed(names.file_name(name), name)
        return names.file_name(name)

    def knows_tool(self, name: str) -> bool:
        return name in self.tool_aliases or any(name in each for each in self.tools.values())

    def abilities(self, tools: Iterable[str]) -> frozenset[Ability]:
        """What these tools do, as far as they are this client's."""
        wanted = set(tools)
        known = frozenset(does for does, own in self.tools.items() if wanted.intersection(own))
        return known.union(*(self.tool_aliases.get(name, ()) for name in wanted))

    def forbids(self, settings: Json) -> frozenset[Ability]:
        """What this client's own settings keep an agent from doing, besides a list of tools."""
        return frozenset()

    def other_limits(self, type: str, settings: Json) -> list[str]:
        """Those of this client's own settings that restrict in a way that is not translated."""
        return []

    def switches(self, allowed: frozenset[Ability]) -> Json:
        """For a client with no list of tools, the settings that come nearest to one."""
        return {}

    def agent_text(self, fields: Json, body: str) -> str:
        return front_matter.markdown(fields, body)

    def applies(self, rule: Json, place: Place = "project") -> bool:
        """Whether its rule file applies a Rule exactly: always, or by the Rule's globs."""
        if not self.has_rules(place) or rule.get("agents"):
            return False
        return self.holds_globs(rule["globs"]) if rule.get("globs") else not rule.get("load_when")

    def has_rules(self, place: Place) -> bool:
        return bool(self.rule_file)

    def holds_globs(self, scope: list[str]) -> bool:
        return False

    def rule_text(self, fields: Json, scope: list[str], always: bool, body: str) -> str:
        raise NotImplementedError

    def pieces(self, text: str) -> Iterator[Piece]:
        """Divides a command's text where the client would put something into it."""
        yield Piece("text", text)

    def spelled(self, piece: Piece) -> str | None:
        """A piece as this client writes it, or None if it cannot."""
        return piece.text if piece.kind == "text" else None

    def runs_agent(self, agent: str) -> Json:
        """The settings that make a command run in a subagent, if it has any."""
        return {}

    def command_text(self, fields: Json, body: str) -> str:
        return front_matter.markdown(fields, body)

    def prompt_file(self, place: Place, settings: Json, body: str) -> tuple[str, str] | None:
        """A form of command that only some versions of the client load, if this one needs it.

        Returns the pattern of its path, and what stands for an argument, with {} for its name.
        """
        return None

    def is_manual_skill(self, read: Callable[[str], str]) -> bool:
        """Whether a skill's other files keep it from the model. `read` gives "" for no file."""
        return False

    def manual_skill_files(self, read: Callable[[str], str]) -> dict[str, str]:
        """The files, besides SKILL.md, that keep a skill from the model."""
        return {}


def of(client: str) -> Formats:
    formats: Formats = registry.load(client, "formats").FORMATS
    return formats


@cache
def every() -> tuple[Formats, ...]:
    return tuple(map(of, registry.PACKAGES))


def default() -> Formats:
    return next(each for each in every() if each.is_default)


def shaped(shape: type | tuple[type, ...], *settings: str) -> dict[str, Check]:
    """Declares settings whose values must be of one type. `object` allows any value."""
    return dict.fromkeys(settings, lambda value: isinstance(value, shape))


def given(settings: Json, *wanted: str) -> list[str]:
    """Returns those of the wanted names that are set."""
    return [name for name in wanted if settings.get(name) is not None]


def tool_names(value: object) -> list[str] | None:
    """The tools in a list or a text. None if it is no limit: it is absent, blank or has a `*`."""
    if isinstance(value, str):
        value = re.findall(r"(?:\([^()]*\)|[^,\s\[\]'\"])+", value) or None
    return [str(name) for name in value] if isinstance(value, list) and "*" not in value else None
