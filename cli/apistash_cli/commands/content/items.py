"""`apistash agents`, `rules`, `skills` and the rest: the same commands for every type."""

import textwrap
from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import KINDS, SHARING, ContentType
from apistash.operations import ops
from apistash_cli.commands.confirm import warned
from apistash_cli.commands.content.approve import add_approving
from apistash_cli.commands.content.cat import add_cat
from apistash_cli.commands.content.delete import add_deleting
from apistash_cli.commands.content.sharing import add_setting
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SearchOption,
    SpaceOption,
    YesOption,
    group,
    open_account,
)
from apistash_cli.commands.references import Reference, located, shown, upstream_in_words
from apistash_cli.system import output, readable
from apistash_cli.system.failure import Failure


def commands_for(type: ContentType) -> typer.Typer:
    app = group(f"{KINDS[type].noun}s: list, compare, roll back, hide and delete them.")
    _add_reading(app, type)
    _add_changing(app, type)
    if KINDS[type].findable:
        add_setting(app, type)
    add_deleting(app, type)
    add_approving(app, type)
    if KINDS[type].has_files:
        add_cat(app, type)
    return app


def _add_reading(app: typer.Typer, type: ContentType) -> None:
    @app.command("list")
    def list_items(
        space: SpaceOption = None,
        search: SearchOption = None,
        exposed: Annotated[
            bool | None,
            typer.Option("--exposed/--unexposed", help="Only those that are served, or hidden."),
        ] = None,
        unapproved: Annotated[
            bool, typer.Option("--unapproved", help="Only those with a version to approve.")
        ] = False,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """List them, in every space."""
        pages = open_account(account).pages(
            ops.content.list(type=type, space=space, query=search, exposed=exposed)
        )
        found = [i for i in pages if not unapproved or i["waiting"] or not i["vetted"]]
        rows = (
            [
                shown(i),
                f"{i['version']} ({i['waiting']} waits)" if i["waiting"] else i["version"],
                _exposure(i),
                textwrap.shorten(i["description"], 80, placeholder="..."),
            ]
            for i in found
        )
        output.listing(
            as_json,
            found,
            ["name", "version", "exposed", "description"],
            rows,
            f"No {KINDS[type].noun}s.",
        )

    @app.command()
    def show(
        name: Reference,
        version: Annotated[int | None, typer.Option(help="By default, the active one.")] = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Show one in full."""
        at, where = open_account(account), {"type": type, **located(type, name, space)}
        found = at.admin(ops.content.get(version=version, **where))
        item = found["item"]
        facts = {
            "name": item["name"],
            "space": item["space"],
            "version": found["version"],
            "exposed": item["exposed"],
        }
        facts |= {name: item[name] for name in SHARING if item[name] or as_json}
        facts["digest"] = found["digest"]
        if item["waiting"]:
            facts["waiting"] = item["waiting"]
        if upstream := found["upstream"]:
            facts["upstream"] = upstream if as_json else upstream_in_words(upstream)
        if KINDS[type].is_program:
            runs = at.admin(ops.content.runnable(version=found["version"], **where))["parts"]
            facts["runs"] = runs if as_json else "".join(f"{each}\n" for each in runs) or "nothing"
        if as_json:
            output.print_json(facts | found["definition"])
        else:
            if found["definition"].get("encoding") == "base64":
                found["definition"]["content"] = "(binary; --json shows it)"
            if files := found["definition"].get("files"):
                found["definition"]["files"] = "".join(map(_file_line, files))
            readable.show(
                facts | {field: value for field, value in found["definition"].items() if value}
            )

    @app.command()
    def history(
        name: Reference,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """List its versions, newest first."""
        found = list(
            open_account(account).pages(
                ops.content.history(type=type, **located(type, name, space))
            )
        )
        rows = (
            [v["version"], _standing(v), output.when(v["at"]), v["who"], v["note"]] for v in found
        )
        output.listing(as_json, found, ["version", "", "time", "author", "note"], rows, "")

    @app.command()
    def diff(
        name: Reference,
        old: Annotated[
            int | None, typer.Argument(help="By default, the version before NEW.")
        ] = None,
        new: Annotated[int | None, typer.Argument(help="By default, the active version.")] = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Compare two versions."""
        from apistash_cli.commands.content.diff_output import (  # a list need not wait
            by_file,
            print_diff,
        )

        at, where = open_account(account), located(type, name, space)
        found = at.admin(ops.content.diff(type=type, old=old, new=new, **where))
        if KINDS[type].has_files:
            found = by_file(at, {"type": type, **where}, found)
        if as_json:
            output.print_json(found)
        else:
            print_diff(found, type)


def _exposure(item: Json) -> object:
    settings = ", ".join(name for name in SHARING if item[name])
    return f"{'yes' if item['exposed'] else 'no'} ({settings})" if settings else item["exposed"]


def _file_line(file: Json) -> str:
    mode = ", executable" if file["executable"] else ""
    return f"{file['path']}  ({file['size']:,} bytes{mode})\n"


def _standing(version: Json) -> str:
    return "active" if version["active"] else "not approved" if version["held"] else ""


def _previous_version(at: Account, item: Json) -> int:
    if version := at.admin(ops.content.history(limit=1, **item))["rollback_to"]:
        return int(version)
    active = at.admin(ops.content.get(**item))["version"]
    raise Failure(f"{item['name']} is at version {active}, and there is none before it.")


def _add_changing(app: typer.Typer, type: ContentType) -> None:
    @app.command()
    def rollback(
        name: Reference,
        version: Annotated[
            int | None, typer.Argument(help="By default, the one that was live before.")
        ] = None,
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
    ) -> None:
        """Make another version the active one. No version is lost."""
        at, item = open_account(account), {"type": type, **located(type, name, space)}
        version = _previous_version(at, item) if version is None else version
        answer = at.admin(ops.content.activate(version=version, **item))
        output.report(as_json, answer, f"{shown(answer['item'])} is at version {version}.")

    @app.command()
    def rename(
        name: Reference,
        new_name: Annotated[str, typer.Argument(help="Its new name, in the same space.")],
        space: SpaceOption = None,
        account: AccountOption = None,
        as_json: JsonOption = False,
        yes: YesOption = False,
    ) -> None:
        """Rename one. Its history and assignments follow."""
        old, new = located(type, name, space), located(type, new_name)
        if new.get("space") not in (None, old.get("space", "organization")):
            raise Failure("An item stays in its space. Give the new name alone.")
        at = open_account(account)
        request = warned(at, ops.content.rename(type=type, new_name=new["name"], **old), yes)
        answer = at.admin(request)
        output.report(as_json, answer, f"It is now {shown(answer['item'])}.")

    def add_switch(command: str, exposed: bool, help: str) -> None:
        @app.command(command, help=help)
        def switch(
            name: Reference,
            digest: Annotated[
                str | None, typer.Option(help="Stop unless it still has this digest, from `show`.")
            ] = None,
            space: SpaceOption = None,
            account: AccountOption = None,
            as_json: JsonOption = False,
            yes: YesOption = False,
        ) -> None:
            at, item = open_account(account), {"type": type, **located(type, name, space)}
            request = warned(at, ops.content.expose(exposed=exposed, **item), yes)
            answer = at.admin(request.but(expected_digest=digest) if digest else request)
            output.report(as_json, answer, f"{shown(answer['item'])} is {command}d.")

    add_switch("expose", True, "Serve it to the Connections that have access to its space.")
    add_switch("unexpose", False, "Hide it from every Connection.")
