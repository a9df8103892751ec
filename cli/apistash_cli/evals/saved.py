"""The runs of an evaluation that has not finished, kept so that it can go on."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from apistash import Json
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import evaluations_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import read_json, write_json

KEPT_DAYS = 7


class Saved:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Json:
        return read_json(self._folder / f"{key}.json")

    def put(self, key: str, value: Json) -> None:
        write_json(self._folder / f"{key}.json", value)

    def forget(self) -> None:
        for file in self._folder.glob("*.json"):
            file.unlink()


@contextmanager
def opened(id: str) -> Iterator[Saved]:
    """Holds one evaluation's runs, and removes those of any that was given up."""
    home = Path(evaluations_home())
    for each in home.glob("*/"):
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(each)
    folder = home / id
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / "lock", seconds=0))
        except TimeoutError:
            raise Failure("This evaluation is running already, in another terminal.") from None
        try:
            yield Saved(folder)
        finally:
            if not any(folder.glob("*.json")):
                shutil.rmtree(folder, ignore_errors=True)
