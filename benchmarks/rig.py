"""What the command's benchmarks run on: an emulated server, throwaway homes, and their options.

It uses the tests' server and laptop, which have no type annotations.
"""

import argparse
import base64
import compileall
import io
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

from apistash import Json
from apistash.models.keys import Credential, hash_key
from apistash.services.api.dispatch import perform
from apistash.services.people.accounts import install_operator_key
from apistash.store.layout import Table
from apistash.store.store import Store
from benchmarks import table
from benchmarks.building import ROOT
from benchmarks.table import Row


class Rig:
    def __init__(self, folder: Path) -> None:
        self.folder, self.url = folder, ""
        self.world: Any = import_module("tests.support.world").World()
        # How many HTTP requests the laptops have sent.
        self.requests = 0

    def invoke(self, function: str, event: Json) -> Any:
        self.requests += 1
        return self.world.stack.invoke(function, event)

    def laptop(self, name: str, connection: str = "") -> Any:
        """One with an empty home. With a Connection's name, it has that one's key."""
        laptop = import_module("tests.support.laptop").Laptop(self.folder / name)
        if connection:
            key = self.world.key(connection)
            laptop.environment |= {"APISTASH_URL": self.url, "APISTASH_KEY": key}
        return laptop

    def fill(self, puts: Iterable[Json]) -> None:
        """Makes the account, and stores these `content/put` requests in it.

        Thousands would take minutes in moto, so they run on the tests' quicker stand-in for
        DynamoDB, whose tables are then copied.
        """
        world, memory = self.world, import_module("tests.support.memory_dynamo").MemoryDynamo()
        tables = {it: next(t for t in world.tables if it in t.lower()) for it in get_args(Table)}
        store, operator = Store(memory, tables), hash_key(world.operator_key)
        install_operator_key(store, operator, replace=True)
        perform(store, Credential(operator), "accounts/put", {"account": "example"})
        for put in puts:
            perform(store, Credential(operator), "content/put", {"account": "example", **put})
        for name, item in memory.items():
            texts = {field: {"B": _encoded(it["B"])} for field, it in item.items() if "B" in it}
            world.stack.database.load(name, item | texts)


def skill_put(name: str, description: str, files: Mapping[str, str]) -> Json:
    """The `content/put` request for a Skill with these files."""
    contents = {path: text.encode() for path, text in files.items()}
    definition = import_module("tests.support.skills").definition(name, contents)
    definition["front_matter"]["description"] = description
    encoded = [_encoded(each) for each in contents.values()]
    return {"type": "skills", "name": name, "definition": definition, "files": encoded}


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def options_parser(description: str | None, page: str = "delivery.md") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help=f"put the table into docs/{page}")
    mode.add_argument("--smoke", action="store_true", help="measure little, and judge nothing")
    return parser


def run(
    rows: Callable[[Rig], Iterable[Row]], options: argparse.Namespace, page: str = "delivery.md"
) -> None:
    """Measures and prints the rows. Exits with 1 unless every target is met."""
    with started() as rig:
        measured = list(rows(rig))
    table.show(measured)
    if options.write:
        table.write(ROOT / "docs" / page, measured)
    sys.exit(not (options.smoke or table.all_met(measured)))


@contextmanager
def started() -> Iterator[Rig]:
    import_module("tests.support.loopback").install()
    for source in ("cli", "layers/shared"):  # as an installer does
        compileall.compile_dir(ROOT / source, quiet=1)
    # The server runs in this process, and logs to standard output.
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        rig = Rig(Path(name).resolve())
        with rig.world.served(rig.invoke) as rig.url:
            yield rig
