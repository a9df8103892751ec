"""`cat`, the one command that only the types that are folders have."""

from typing import Annotated

import typer

from apistash.models.kinds import ContentType
from apistash.operations import ops
from apistash_cli.commands.options import AccountOption, JsonOption, SpaceOption, open_account
from apistash_cli.commands.references import Reference, located
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def add_cat(app: typer.Typer, type: ContentType) -> None:
    @app.command()
    def cat(
        name: Reference,
        path: Annotated[
            str | None, typer.Argument(help="By default, its SKILL.md or its manifest.")
        ] = None,
        version: Annotated[int | None, typer.Option(help="By default, the active one.")] = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Show one of its files."""
        # Late, so that a list does not wait for them.
        from apistash.models.definitions.by_type import model_of
        from apistash.models.definitions.folder import Folder
        from apistash_cli.remote import folder_files

        at = open_account(account)
        where = {"account": at.slug, "type": type, **located(type, name, space)}
        found = at.admin(ops.content.get(version=version, **where))
        folder = model_of(type).parse(found["definition"])
        assert isinstance(folder, Folder)
        if (file := folder.file(path or folder.main_path)) is None:
            raise Failure(f"{name} has no file {path}. `apistash {type} show` lists its files.")
        contents = folder_files.fetch(at.api, where, found["version"], [file])
        text = folder_files.as_text(file, contents[file.path])
        if as_json:
            output.print_json(file.model_dump() | {"text": text})
        else:
            print(output.text(text).plain, end="")
