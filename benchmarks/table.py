"""Puts measures beside their targets, as a table for the terminal or for a page of the manual."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.ratios import Ratio

HEADING = "| Measure | Result | 95% interval | Target |\n|---|---:|---:|---|\n"


class Row(NamedTuple):
    measure: str
    result: float | Ratio
    most: float | None = None

    @property
    def verdict(self) -> str:
        """A ratio meets its target only if its whole interval does, so noise earns no `met`."""
        if self.most is None:
            return ""
        highest = self.result.high if isinstance(self.result, Ratio) else self.result
        return "met" if highest <= self.most else "MISSED"

    @property
    def line(self) -> str:
        value, interval = _figure(self.result), ""
        if isinstance(self.result, Ratio):
            interval = f"{_figure(self.result.low)} to {_figure(self.result.high)}"
        target = "" if self.most is None else f"at most {self.most:,}: {self.verdict}"
        return f"| {self.measure} | {value} | {interval} | {target} |".replace("|  ", "| ")


def _figure(result: float | Ratio) -> str:
    value = result.value if isinstance(result, Ratio) else result
    return f"{value:,}" if isinstance(value, int) else f"{value:.{3 if value < 0.2 else 2}f}"


def show(rows: Iterable[Row]) -> list[Row]:
    """Prints each row as soon as it has been measured."""
    print(HEADING, end="", flush=True)
    shown = []
    for row in rows:
        print(row.line, flush=True)
        shown.append(row)
    return shown


def all_met(rows: Iterable[Row]) -> bool:
    return all(row.verdict in ("met", "") for row in rows)


def write(page: Path, rows: list[Row]) -> None:
    """Replaces the table of `page` that starts with the same measure as `rows` does."""
    replace_table(page, rows[0].measure, HEADING + "".join(row.line + "\n" for row in rows))


def replace_table(page: Path, first_cell: str, table: str) -> None:
    old = rf"(?m)^\|.*\n\|[-:|]+\n\| {re.escape(first_cell)} +\|.*\n(\|.*\n)*"
    text, found = re.subn(old, lambda _: table, page.read_text(), count=1)
    if not found:
        raise SystemExit(f"{page.name} has no table whose first row is {first_cell!r}.")
    page.write_text(text)
