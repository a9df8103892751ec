"""Writes docs/reference.md and the admin operations' types from the declarations.

Run it as `uv run python -m scripts.reference`.
"""

from collections.abc import Iterator
from pathlib import Path

from apistash.models.base import Model
from apistash.services.api.table import OPERATIONS
from apistash.services.registry import every_tool
from scripts import operation_types

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def fields(model: type[Model], *, mark_required: bool = False) -> str:
    named = [
        f"**`{name}`**" if mark_required and field.is_required() else f"`{name}`"
        for name, field in model.model_fields.items()
    ]
    return ", ".join(sorted(named, key=lambda text: text[0] != "*"))


def lines() -> Iterator[str]:
    yield "# Reference\n"
    yield "Made by `scripts/reference.py`. Required fields are bold. Types and limits are in"
    yield "`tools/list` and at `/v1/openapi.json`.\n"
    yield "## Tools\n\n| Tool | Takes | Returns |\n|---|---|---|"
    for tool in every_tool():
        takes = fields(tool.arguments, mark_required=True)
        yield f"| `{tool.name}` | {takes} | {fields(tool.result)} |"
    yield "\n## Admin operations\n\n| Operation | Does | Needs | Takes |\n|---|---|---|---|"
    for each in OPERATIONS.values():
        takes = fields(each.request, mark_required=True)
        yield f"| `{each.name}` | {each.summary} | {each.needs} | {takes} |"


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
    operation_types.STUB.write_text(operation_types.stub())
