"""`apistash skills cat`, the one command that only Skills have."""

from typing import Annotated

import typer

from apistash.models.definitions.skill import Skill
from apistash.operations import ops
from apistash_cli.commands.options import AccountOption, JsonOption, SpaceOption, open_account
from apistash_cli.commands.references import Reference, located
from apistash_cli.remote import skill_files
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def cat(
    name: Reference,
    path: Annotated[str, typer.Argument(help="A file of the Skill.")] = "SKILL.md",
    version: Annotated[int | None, typer.Option(help="By default, the active one.")] = None,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show one of its files."""
    at, where = open_account(account), located("skills", name, space)
    found = at.admin(ops.content.get(type="skills", version=version, **where))
    if (file := Skill.parse(found["definition"]).file(path)) is None:
        raise Failure(f"{name} has no file {path}. `apistash skills show` lists its files.")
    contents = skill_files.fetch(at.api, {"account": at.slug, **where}, found["version"], [file])
    text = skill_files.as_text(file, contents[path])
    if as_json:
        output.print_json(file.model_dump() | {"text": text})
    else:
        print(output.text(text).plain, end="")
