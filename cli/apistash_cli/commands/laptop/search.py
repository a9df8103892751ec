"""`apistash search`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.analysis.ranking import LONGEST_QUERY
from apistash.models.kinds import FINDABLE_TYPES
from apistash.models.patterns import Patterns
from apistash.operations import ops
from apistash_cli.commands.laptop.sync import DirOption
from apistash_cli.commands.options import AccountOption, JsonOption, open_account
from apistash_cli.laptop import project as projects
from apistash_cli.laptop import search as offline
from apistash_cli.laptop import wishes
from apistash_cli.laptop.credentials import NoCredential
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

_SHOWN_CHARACTERS = 300


def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORDS", help="What to look for. With none, it lists everything."),
    ] = None,
    type: Annotated[
        str | None,
        typer.Option("--type", metavar="TYPE", help=f"Only one of {', '.join(FINDABLE_TYPES)}."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=50, help="How many to show.")] = 10,
    folder: DirOption = Path(),
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find skills, roles, Rules and commands: yours, and those that other teams offer."""
    if type not in (None, *FINDABLE_TYPES):
        raise Failure(f"--type must be one of: {', '.join(FINDABLE_TYPES)}.")
    if len(query := " ".join(words or ()).strip()) > LONGEST_QUERY:
        raise Failure(f"The words are over the limit of {LONGEST_QUERY:,} characters.")
    project = projects.find(folder) or projects.at(None)
    found, total = _found(project, account, query, type, limit)
    if as_json:
        return output.print_json(
            [{k: e[k] for k in ("type", "name", "description")} for e in found]
        )
    files, given = offline.files_in(project), wishes.why_given(project)
    for entry in found:
        id = f"{entry['type']}:{entry['name']}"
        _show(id, entry)
        if id in files:
            output.say(f"  It is here, at {files[id]}", "dim")
        elif id in given or _will_be_given(project, entry):
            output.say("  You get it already.", "dim")
        else:
            output.say(f"  apistash add {id}", "cyan")
    if not found:
        output.note("Nothing matches. Try other words, or fewer.")
    elif total > len(found):
        output.note(f"And {total - len(found):,} more. Pass --limit, --type or other words.")
    return None


def _found(
    project: Project, account: str | None, query: str, type: str | None, limit: int
) -> tuple[list[Json], int]:
    """Searches as the project's sessions would, or else with the login that other commands use."""
    request = ops.library.search(account=account, query=query, type=type, limit=limit)
    answer = None
    with suppress(NoCredential):
        credential = wishes.credential_of(project)
        try:
            answer = wishes.persons_api(credential).admin(request)
        except Failure as failure:
            code = failure.code if isinstance(failure, Refused) else ""
            if code == "unauthenticated":
                raise
            if code != "not_found":  # that says only that the login is to another account
                found = offline.in_copy(Copy(credential.identity), account, query, type)
                if found is None:
                    raise
                output.warn(f"Only the synced copy was searched. {failure}")
                return found[:limit], len(found)
    answer = answer or open_account(account).admin(request)
    return answer["items"], answer["total"]


def _will_be_given(project: Project, entry: Json) -> bool:
    """Whether the next sync brings an item, which the last one may not have known of."""
    item, standing = (entry["type"], entry["name"]), entry.get("standing")
    if standing == "added" or Patterns(project.use).matching(*item):
        return True
    return standing == "usual" and bool(not project.only or Patterns(project.only).matching(*item))


def _show(id: str, entry: Json) -> None:
    output.console().print(output.text(id, "bold") + output.text(_facts(entry), "dim"))
    if description := " ".join((entry["description"] or entry.get("opening", "")).split()):
        more = "..." if len(description) > _SHOWN_CHARACTERS else ""
        output.say(f"  {description[:_SHOWN_CHARACTERS]}{more}")


def _facts(entry: Json) -> str:
    """What the server says of an item. The synced copy knows none of it."""
    if "owner" not in entry:
        return ""
    facts = [
        entry["owner"],
        "1 person" if entry["people"] == 1 else f"{entry['people']:,} people",
        f"{entry['tokens_at_start']:,} tokens at start, {entry['tokens_on_demand']:,} on demand",
        *(["can run code"] if entry["runs"] else []),
    ]
    return f"  {'; '.join(facts)}"
