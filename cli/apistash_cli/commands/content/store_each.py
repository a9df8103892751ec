"""For `push` and `resources upload`: a plan that never prunes, where a bad file stops no other."""

from collections.abc import Callable

from apistash import Json
from apistash_cli.commands.confirm import consequence_in_words
from apistash_cli.commands.save_options import tell_of_proposals
from apistash_cli.files import drift
from apistash_cli.files.apply import Run, Stopped
from apistash_cli.files.breaks import add_breaks
from apistash_cli.files.change import Change
from apistash_cli.files.desired import Desired
from apistash_cli.files.plan import Plan, Planner
from apistash_cli.files.read.found import Found
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

# The items that went in, each with its change. One that was stored already has none.
Stored = dict[Desired, Change | None]


def store_each(
    planner: Planner,
    items: list[Desired],
    found: Found,
    show: Callable[[Stored], None],
    *,
    remedy: str,
    overwrite: bool,
    dry_run: bool,
) -> None:
    """Plans and saves the items, and shows the result. Files that fail are added to `found`.

    `remedy` tells the person what to do if the server has a change that a file lacks.
    """
    run = Run(planner.now.api)
    try:
        plan = planner.plan(items)
        for change in plan.drifted:
            edits = "; ".join(map(drift.told, change.overwrites))
            if overwrite:
                output.warn(f"{change.name}: overwrites a change that is not in the file: {edits}")
            elif change.item:
                told = f"the server is ahead, so nothing was changed: {edits}. {remedy}"
                plan.refused[change.item] = f"{told}, and --overwrite replaces it"
        changes = {each.item: each for each in (*plan.changes, *plan.waiting)}
        plan.changes = [each for each in plan.changes if each.item not in plan.refused]
        add_breaks(planner.now, plan.changes)
        for change in plan.changes:
            for line in (*change.warnings, *map(consequence_in_words, change.breaks)):
                output.warn(f"{change.name}: {line}")
        try:
            if not dry_run:
                run.carry_out(plan, keep_going=True)
        finally:
            if not dry_run:
                plan.remember(run.done)
            made = {*(plan.changes if dry_run else run.done), *plan.waiting, None}
            good = (item for item in items if item not in plan.refused)
            stored = {item: changes.get(item) for item in good if changes.get(item) in made}
            _report(plan, stored, found, show)
    except (Refused, Stopped) as failure:
        cause = failure.__cause__ or failure
        is_denied = isinstance(cause, Refused) and cause.code == "permission_denied"
        if is_denied and (yours := _own_spaces(planner.now.caller)):
            told = f"You can pass --space with {' or '.join(yours)}"
            more = ", or --propose to suggest it" if planner.command == "push" else ""
            raise Failure(f"{cause} {told}{more}.") from None
        raise


def _report(plan: Plan, stored: Stored, found: Found, show: Callable[[Stored], None]) -> None:
    for item, cause in plan.refused.items():
        if item.source:
            found.fail(item.source.path, Failure(cause))
    for each in found.failed:
        output.note(f"failed: {each['path']}: {each['reason']}", "red")
    show(stored)
    tell_of_proposals([each.proposal for each in stored.values() if each and each.proposal])


def _own_spaces(caller: Json) -> list[str]:
    """Where a member who is no admin can save."""
    return caller["manages"] if caller["role"] == "member" else []
