"""The table of clients in docs/import.md says what the adapters do."""

from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.clients.formats import Piece
from tests.support.client_files import written, written_skill


def path_of(result):
    return f"`{result.units[0]}`" if result.units else "None"


def limit_on_tools(client):
    if client.tools:
        return "A list"
    return ", ".join(f"`{name}`" for name in client.switches(frozenset()))


def manual_skill(client):
    fields = {"name": "a", "description": "d", "disable-model-invocation": True}
    result, _ = written_skill(client.name, {"SKILL.md": ""}, fields)
    return "A skill" if result.units[0].startswith("skills/") else "A command"


def yes(holds):
    return "Yes" if holds else "No"


ROWS = {
    "`--format`": lambda c: f"`{c.name}`",
    "Folder": lambda c: f"`{c.folder}`",
    "In a home": lambda c: f"`{c.home_folder}`",
    "Agent": lambda c: path_of(written(c.name, "agents", "N")),
    "Rule": lambda c: path_of(written(c.name, "rules", "N")),
    "Prompt": lambda c: path_of(written(c.name, "prompts", "N")),
    "Limit on tools": limit_on_tools,
    "Limit on turns": lambda c: yes(c.most_turns),
    "A glob that excludes": lambda c: yes(c.holds_globs(["**", "!a"])),
    "A command's shell output": lambda c: yes(c.spelled(Piece("shell", "ls"))),
    "A command that runs an agent": lambda c: yes(c.runs_agent("a")),
    "A manual-only Skill": manual_skill,
}


def table():
    clients = formats.every()
    rows = [["", *(each.title for each in clients)]]
    rows += ([label, *map(cell, clients)] for label, cell in ROWS.items())
    head, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *lines])


def test_the_docs_hold_the_table():
    page = (Path(__file__).parents[2] / "docs/import.md").read_text()
    assert table() in page, f"put this in docs/import.md:\n{table()}"
