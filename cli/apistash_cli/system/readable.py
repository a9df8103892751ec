"""Prints a tool's result for a person: an indented outline, with long text as it was written."""

import json
from collections.abc import Collection, Iterator

from rich.segment import Segments
from rich.text import Text

from apistash import Json
from apistash_cli.system import output


def show(result: Json) -> None:
    if "content_workflow" in result:
        result = result | {"content_workflow": "(the same in every result; --json shows it)"}
    console = output.console()
    # As ready-made segments, since laying out a million lines would take minutes.
    parts = (part for line in _lines(result, "") for part in line.render(console, end="\n"))
    console.print(Segments(parts))


def _are_all(kind: type, values: Collection[object]) -> bool:
    return bool(values) and all(isinstance(each, kind) for each in values)


def _lines(fields: Json, indent: str) -> Iterator[Text]:
    for name, value in fields.items():
        label = output.text(f"{indent}{name}:", "cyan")
        if isinstance(value, dict) and _are_all(bool, value.values()):
            turned_on = ", ".join(flag for flag, is_on in value.items() if is_on)
            yield label + output.text(f" {turned_on or 'none'}")
        elif isinstance(value, dict) and value:
            yield label
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and _are_all(dict, value) and all(value):
            yield label
            for each in value:
                first, *rest = _lines(each, indent + "    ")
                yield from (Text(indent + "  - ") + first[len(indent) + 4 :], *rest)
        elif isinstance(value, str) and "\n" in value:
            yield label
            lines = (f"{indent}  {line}".rstrip() for line in value.rstrip().split("\n"))
            yield output.text("\n".join(lines))
        else:
            shown = (
                value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
            )
            yield label + output.text(f" {shown}")
