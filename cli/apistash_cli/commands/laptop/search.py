"""`apistash search`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.analysis.ranking import LONGEST_QUERY
from apistash.models.kinds import FINDABLE_TYPES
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
        list[str] | None, typer.Argument(metavar="WORDS", help="Left out, it lists what there is.")
    ] = None,
    type: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help=f"{', '.join(FINDABLE_TYPES)}.")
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
    files = offline.files_in(project)
    for entry in found:
        _show(entry, files.get(f"{entry['type']}:{entry['name']}"))
    if not found:
        output.note("Nothing matches. Try other words, or fewer.")
    elif total > len(found):
        output.note(f"And {total - len(found):,} more. Pass --limit, --type or other words.")
    return None


def _found(
    project: Project, account: str | None, query: str, type: str | None, limit: int
) -> tuple[list[Json], int]:
    """As the project's sessions would search. The operator has none, and names an account."""
    request, answer = ops.library.search(query=query, type=type, limit=limit), None
    try:
        credential = wishes.credential_of(project)
        answer = wishes.persons_api(credential).admin(request)
    except NoCredential:
        pass
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
    except Failure as failure:
        if (found := offline.in_copy(Copy(credential.identity), query, type)) is None:
            raise
        output.warn(f"{failure} So only the synced copy was searched.")
        return found[:limit], len(found)
    answer = answer or open_account(account).admin(request)
    return answer["items"], answer["total"]


def _show(entry: Json, file: Path | None) -> None:
    id = f"{entry['type']}:{entry['name']}"
    description = " ".join((entry["description"] or entry.get("opening", "")).split())
    output.console().print(output.text(id, "bold") + output.text(_facts(entry), "dim"))
    if description:
        output.say(
            f"  {description[:_SHOWN_CHARACTERS]}{'...' * (len(description) > _SHOWN_CHARACTERS)}"
        )
    if file:
        output.say(f"  It is here, at {file}", "dim")
    elif entry.get("standing", "addable") == "addable":
        output.say(f"  apistash add {id}", "cyan")
    else:
        output.say("  You get it already.", "dim")


def _facts(entry: Json) -> str:
    if "owner" not in entry:
        return ""
    people = "1 person" if entry["people"] == 1 else f"{entry['people']:,} people"
    tokens = (
        f"{entry['tokens_at_start']:,} tokens at start, {entry['tokens_on_demand']:,} on demand"
    )
    return f"  {entry['owner']}; {people}; {tokens}{'; can run code' * bool(entry['runs'])}"
