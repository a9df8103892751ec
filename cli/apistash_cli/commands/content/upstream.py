"""`apistash upstream`: what has moved in the repositories that items came from, and taking it."""

from collections.abc import Iterator
from typing import Annotated

import typer

from apistash import Json
from apistash.analysis.line_diff import Differ
from apistash.models.kinds import KINDS
from apistash.services.versions.merge import readable
from apistash_cli.commands.content.diff_output import print_lines
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    SpaceOption,
    group,
    open_account,
)
from apistash_cli.commands.references import located, place_of, shown
from apistash_cli.commands.save_options import tell_of_proposals
from apistash_cli.files.read.source import UNREADABLE
from apistash_cli.files.state import State
from apistash_cli.files.upstream.follow import Moved, Side
from apistash_cli.files.upstream.repository import Repositories
from apistash_cli.system import output
from apistash_cli.system.disk import cause_of
from apistash_cli.system.failure import Failure

MOVED_EXIT_CODE = 3
MOST_LINES = 2_000

upstream = group("Follow the git repositories that items came from.")
Name = Annotated[
    str | None, typer.Argument(help="One item, as NAME or TYPE:NAME. By default, every one.")
]


@upstream.command()
def check(
    name: Name = None,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what has changed in those repositories. It exits with 3 if anything has."""
    following, found = _Following(account, name, space), list[Json]()
    for moved in following.moved():
        try:
            found.append(_facts(moved) | {"log": moved.log(), "diff": moved.diff()})
        except UNREADABLE as error:
            following.fail(moved.item, error)
            continue
        if not as_json:
            _print_moved(found[-1])
    told = f"{len(found):,} of {output.count(len(following.items), 'item')} moved upstream."
    more = " `apistash upstream update` proposes the changes." if found else ""
    output.report(as_json, {"moved": found, "failed": following.failed}, told + more)
    raise typer.Exit(MOVED_EXIT_CODE if found else 1 if following.failed else 0)


@upstream.command()
def update(
    name: Name = None,
    take: Annotated[
        str | None,
        typer.Option(metavar="SIDE", help="Where both changed the same lines: ours, or theirs."),
    ] = None,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose the repositories' changes, merged with those that were made here."""
    sides: dict[str | None, Side | None] = {None: None, "ours": "ours", "theirs": "theirs"}
    if take not in sides:
        raise Failure("--take must be ours or theirs.")
    following, found = _Following(account, name, space), list[Json]()
    for moved in following.moved():
        try:
            proposal, clashes = moved.propose(following.now, sides[take])
        except UNREADABLE as error:
            following.fail(moved.item, error)
            continue
        listed = [
            {
                "place": " ".join(c.place),
                "ours": readable(c.if_ours),
                "theirs": readable(c.if_theirs),
            }
            for c in clashes
        ]
        found.append(_facts(moved) | {"proposal": proposal, "clashes": listed})
        if not as_json:
            _print_proposed(found[-1])
    proposals = [each["proposal"] for each in found if each["proposal"]]
    told = f"Made {output.count(len(proposals), 'proposal')}."
    told = told if found or following.failed else "Nothing has moved upstream."
    output.report(as_json, {"updated": found, "failed": following.failed}, told)
    tell_of_proposals(proposals)
    raise typer.Exit(1 if following.failed or len(proposals) < len(found) else 0)


class _Following:
    def __init__(self, account: str | None, name: str | None, space: str | None) -> None:
        at = open_account(account)
        self.now, self.failed = State.of(at.api, at.slug), list[Json]()
        types = [type for type, kind in KINDS.items() if kind.synced]
        type, _, rest = (name or "").partition(":")
        types, name = ([it for it in types if it == type], rest) if type in types else (types, name)
        wanted = located(types[0], name, space) if name else {"space": space}
        for each in [wanted.get("space")] if wanted.get("space") else self._spaces():
            self.now.read_items(types, each)
        own = f"user:{self.now.caller.get('user')}"
        self.items = [
            item
            for item in self.now.items.values()
            if item["upstream"] and wanted.get("name") in (None, item["name"])
            # Only its owner has read the address of a private item.
            if wanted.get("space") or not item["space"].startswith("user:") or item["space"] == own
        ]
        if name and not self.items:
            raise Failure(f"No item called {name} came from a git address.")

    def _spaces(self) -> list[str | None]:
        return list(self.now.caller.get("plans") or [None])

    def moved(self) -> Iterator[Moved]:
        """The items whose upstream has moved. One that cannot be read does not stop the rest."""
        repositories = Repositories()
        for item in self.items:
            try:
                moved = Moved.of(item, repositories)
            except UNREADABLE as error:
                self.fail(item, error)
                continue
            if moved:
                yield moved

    def fail(self, item: Json, error: Exception) -> None:
        self.failed.append(place_of(item) | {"reason": cause_of(error)})
        output.note(f"failed: {_label(item)}: {cause_of(error)}", "red")


def _label(item: Json) -> str:
    return f"{KINDS[item['type']].noun} {shown(item)}"


def _facts(moved: Moved) -> Json:
    was = moved.was.model_dump(include={"repository", "ref", "path", "commit"})
    changed = moved.item["digest"] != moved.was.digest
    return (
        place_of(moved.item) | was | {"new_commit": moved.checkout.commit, "changed_here": changed}
    )


def _print_moved(found: Json) -> None:
    commits = f"{found['commit'][:7]} to {found['new_commit'][:7]}"
    here = ", and changed here too" if found["changed_here"] else ""
    output.say(f"{_label(found)}: {found['repository']} {commits}{here}", "bold")
    for line in found["log"]:
        output.say(f"  {line}", "cyan")
    lines = [line or " " for line in found["diff"].splitlines()]
    print_lines(lines[:MOST_LINES])
    if more := len(lines[MOST_LINES:]):
        output.say(f"{more:,} more lines; --json has them all.", "dim")


def _print_proposed(found: Json) -> None:
    if found["proposal"]:
        output.say(f"? {_label(found)}  proposal {found['proposal']}", "cyan")
        return
    output.say(
        f"! {_label(found)}: it clashes with changes made here, so nothing is proposed.", "red"
    )
    for clash in found["clashes"]:
        output.say(f"\n{clash['place']}: - is ours, and + is theirs", "cyan")
        sides = ((clash[side] or "").split("\n") for side in ("ours", "theirs"))
        print_lines(list(Differ().unified(*sides))[1:])
    command = f"apistash upstream update {found['type']}:{shown(found)}"
    output.say(f"Choose with `{command} --take ours`, or `--take theirs`.")
