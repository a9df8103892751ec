"""`apistash export`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, cast
from urllib.parse import quote

import typer

from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.kinds import KINDS, ContentType
from apistash_cli.commands.content.references import shown
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SpaceOption,
    listed,
    open_account,
)
from apistash_cli.files.export.forms import form_of
from apistash_cli.files.export.skills import write_skill
from apistash_cli.remote import skill_files
from apistash_cli.remote.api import Json
from apistash_cli.system import output
from apistash_cli.system.disk import write_whole
from apistash_cli.system.failure import Failure

CHOICES = "native, claude-code, copilot, codex, cursor or skill"
TYPES: tuple[ContentType, ...] = ("agents", "rules", "skills", "prompts")

# What each format writes unless --type says. A client takes all in its agents' folder for agents.
_USUAL_TYPES: dict[str, tuple[ContentType, ...]] = {
    "native": TYPES,
    "skill": ("agents", "skills"),
    "cursor": ("rules",),
    **dict.fromkeys(("claude-code", "copilot", "codex"), ("agents",)),
}


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write.")],
    format: Annotated[str, typer.Option(metavar="F", help=f"{CHOICES}.")] = "native",
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPE", help="Only these: agents, rules, skills, prompts."),
    ] = None,
) -> None:
    """Write the active version of each item as files. A team's go in team/NAME."""
    format = "claude-code" if format == "claude" else format
    if format not in _USUAL_TYPES:
        raise Failure(f"--format must be {CHOICES}.")
    if set(wanted := listed(types) or _USUAL_TYPES[format]) - set(TYPES):
        raise Failure(f"--type must be among {', '.join(TYPES)}.")
    at, exported = open_account(account), dict[Path, Json]()
    # Skills first: with --format skill, an Agent of the same name gives way.
    for type in sorted(set(TYPES) & set(wanted), key=lambda each: (each != "skills", each)):
        for item, content in stored(at, type, f"Exporting {KINDS[type].noun}s", space):
            if path := _write(at, item, content, folder, format, exported):
                exported[path] = {"path": str(path)} | {
                    k: item[k] for k in ("name", "space", "type")
                }
    counts = Counter(KINDS[each["type"]].noun for each in exported.values())
    summary = ", ".join(output.count(n, noun) for noun, n in counts.items()) or "nothing"
    output.report(
        as_json, {"exported": list(exported.values())}, f"Exported {summary} to {folder}."
    )
    if format != "native" and not types:
        output.note("For other types, pass --type with agents, rules, skills or prompts.")


def _write(
    at: Account, item: Json, content: Definition, folder: Path, format: str, taken: dict[Path, Json]
) -> Path | None:
    """Returns the item's main file, or None if it has none in this format."""
    kind, _, owner = item["space"].partition(":")
    inside = folder / kind / quote(owner, "@+") if owner else folder
    main: Path | None
    if isinstance(content, Skill):
        Skill.check_name(item["name"])
        inside = inside / ("" if format == "skill" else "skills") / item["name"]
        skill = {"account": at.slug, "space": item["space"], "name": item["name"]}
        contents = skill_files.fetch(at.api, skill, item["version"], content.files)
        main, warnings = inside / MAIN_FILE, write_skill(inside, content, contents)
        if not item["exposed"]:
            warnings.append("it is unexposed, and its files do not say so")
    else:
        form = form_of(item, content, format)
        files, warnings = {inside / path: text for path, text in form.files.items()}, form.warnings
        if not taken.keys().isdisjoint(files):
            files, warnings = {}, ["left out, as a Skill has its name"]
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text.encode())
        main = next(iter(files), None)
    for warning in warnings:
        output.warn(f"{KINDS[item['type']].noun} {shown(item)}: {warning}.")
    return main


def stored(
    at: Account, type: ContentType, doing: str, space: str | None = None
) -> Iterator[tuple[Json, Definition]]:
    """Each item of a type, with its active version."""
    for item in output.progress(list(at.pages("content/list", type=type, space=space)), doing):
        found = at.admin("content/get", type=type, space=item["space"], name=item["name"])
        yield found["item"], KINDS[type].definition.parse(found["definition"])


def stored_agents(
    at: Account, doing: str, space: str | None = None
) -> Iterator[tuple[Json, Agent]]:
    return cast("Iterator[tuple[Json, Agent]]", stored(at, "agents", doing, space))
