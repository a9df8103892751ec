"""What commands print: results on standard output, and all else on standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from apistash_cli.system.failure import Failure

# Rich and Typer are slow to load, so each function imports what it needs.
if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def text(value: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(_escaped(value), style)


def _escaped(value: object) -> str:
    """Stored text stays text: it cannot style itself, move the cursor or reorder a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value).replace("\r\n", "\n"))


def say(message: object = "", style: str = "") -> None:
    if style:
        console().print(text(message, style))
    else:
        print(_escaped(message).expandtabs(), flush=True)


def note(message: object, style: str = "dim") -> None:
    console(stderr=True).print(text(message, style))


def warn(message: object) -> None:
    note(f"warning: {message}", "yellow")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def report(as_json: bool, value: object, message: str) -> None:
    print_json(value) if as_json else say(message)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Aligned in a terminal; one tab-separated line a row in a pipe."""
    cells = [[text(" ".join(_cell(value).split())) for value in row] for row in rows]
    if not cells:
        note(empty)
    elif sys.stdout.isatty():
        from rich.table import Table

        grid = Table(box=None, header_style="dim", pad_edge=False)
        for column in columns:
            grid.add_column(column.upper(), overflow="fold")
        for row in cells:
            grid.add_row(*row)
        console().print(grid, soft_wrap=False)
    else:
        print("\n".join("\t".join(cell.plain for cell in row) for row in cells))


def listing(
    as_json: bool,
    value: object,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    empty: str,
) -> None:
    print_json(value) if as_json else table(columns, rows, empty)


def fields(pairs: Iterable[tuple[str, object]]) -> None:
    for name, value in pairs:
        console().print(text(f"{name + ':':<14}", "dim") + text(_cell(value)))


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "-"
    return "-" if value in (None, "") else str(value)


def when(moment: str | None) -> str | None:
    return moment and f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M:%S}Z"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def counter(
    doing: str, total: int | None = None, every: int = 100
) -> Iterator[Callable[[int], None]]:
    """Yields a function to tell how many are done: a bar in a terminal, or lines in a log."""
    if sys.stderr.isatty():
        from rich.progress import Progress

        with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(doing, total=total)
            yield lambda done: bar.update(task, completed=done)
        return
    told = 0

    def tell(done: int) -> None:
        nonlocal told
        if done // every > told // every:
            note(f"{doing}: {done:,}" + (f" of {total:,}" if total else ""))
            told = done

    yield tell


def progress(items: Sequence[T], doing: str) -> Iterator[T]:
    with counter(doing, len(items)) as tell:
        for done, item in enumerate(items, 1):
            yield item
            tell(done)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Failure(f"{question} There is no terminal to ask in: pass --yes.")
    import typer

    if not typer.confirm(_escaped(question), err=True):
        raise Failure("Nothing was changed.")
