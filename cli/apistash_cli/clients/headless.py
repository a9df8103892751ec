"""What a client's headless.py declares: how to give it one task with no terminal, for `eval`.

An adapter subclasses `Headless`. It keeps the client's permission checks on, lets it edit files
only in the task's project, and switches off the person's MCP servers.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash_cli.clients import registry


class Plugin(NamedTuple):
    """One that a client loads whole."""

    name: str
    # From the project's root.
    folder: str
    servers: tuple[str, ...]
    # Its `deny` and `ask` rules.
    rules: Mapping[str, list[str]]


class Task(NamedTuple):
    project: Path
    # A folder beside the project, for files that the model should not come across.
    aside: Path
    # Empty for the person's usual model.
    model: str = ""
    # The programs that the model may run.
    may_run: tuple[str, ...] = ()
    # The person's own copies of the item, which the client must not load. See `hides`.
    hidden: tuple[Path, ...] = ()
    plugin: Plugin | None = None


class Launch(NamedTuple):
    # What follows the program's name. The prompt goes to its standard input.
    arguments: list[str]
    environment: Mapping[str, str] = {}
    # The files to write first.
    files: Mapping[Path, str] = {}


class Call(NamedTuple):
    tool: str
    arguments: Json


class Transcript(NamedTuple):
    # The model's last message.
    answer: str
    calls: list[Call]
    # Those read and those written. 0 if the client does not say.
    tokens: int = 0
    model: str = ""
    # Why the task did not finish, if it did not.
    error: str = ""


class Headless:
    # Empty for a client that cannot be run in this way.
    program = ""
    # The types of which it can be kept from loading a copy in the person's home.
    hides: tuple[str, ...] = ()
    # The files of a project, besides hidden ones, that can make it run a program.
    settings_files: tuple[str, ...] = ()

    def launch(self, task: Task) -> Launch:
        raise NotImplementedError

    def read(self, events: list[Json], task: Task) -> Transcript:
        """`events` are the lines of JSON that it printed."""
        raise NotImplementedError


def of(client: str) -> Headless:
    headless: Headless = registry.load(client, "headless").HEADLESS
    return headless


def option(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value else []


def of_type(events: list[Json], type: str) -> Iterator[Json]:
    return (each for each in events if each.get("type") == type)


def last(events: list[Json], type: str) -> Json:
    """The last event of a type, or an empty one."""
    return next(of_type(events[::-1], type), {})
