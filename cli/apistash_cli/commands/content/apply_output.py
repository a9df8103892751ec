"""What `apply` prints."""

from collections.abc import Sequence

from apistash_cli.commands.confirm import consequence_in_words
from apistash_cli.commands.content.diff_output import print_differences
from apistash_cli.files.change import Change
from apistash_cli.files.drift import told
from apistash_cli.system import output

_MARKS = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "rename": (">", "yellow"),
    "adopt": ("=", "cyan"),
    "delete": ("-", "red"),
}


def report(
    changes: Sequence[Change],
    waiting: Sequence[Change],
    keys: dict[str, str],
    summary: str,
    as_json: bool,
) -> None:
    if as_json:
        more = {"waiting": [change.as_json() for change in waiting]} if waiting else {}
        output.print_json({"changes": [c.as_json() for c in changes], "keys": keys} | more)
        return
    for change in changes:
        _print(change)
    for change in waiting:
        line = f"? {'waits':<6} {change.kind:<10} {change.name}  proposal {change.proposal}"
        output.say(line, "cyan")
    proposed = sum(bool(change.proposal or change.proposes) for change in changes)
    total = output.count(len(changes), "change") if changes else "No changes"
    share = (
        f", {proposed:,} of which {'is' if proposed == 1 else 'are'} only proposed"
        if proposed
        else ""
    )
    output.say(f"{total} {summary}{share}.", "bold")
    if keys:
        output.say("\nNew keys, shown only this once:")
        width = max(map(len, keys))
        output.say("\n".join(f"  {name:<{width}}  {key}" for name, key in keys.items()))


def _print(change: Change) -> None:
    mark, style = _MARKS[change.action]
    marked = (f"-{each} removed" if each in change.removed else each for each in change.fields)
    line = f"{mark} {change.action:<6} {change.kind:<10} {change.name}"
    if details := [*([f"was {change.was}"] if change.was else []), *marked]:
        line += f" ({', '.join(details)})"
    if change.proposal or change.proposes:
        line += f"  proposal {change.proposal}" if change.proposal else "  as a proposal"
    output.say(line, style)
    if change.reason:
        output.say(f"    {change.reason}", "dim")
    for each in (*change.warnings, *map(consequence_in_words, change.breaks)):
        output.say(f"    {each}", "red")
    for edit in change.overwrites:
        output.say(f"    overwrites a change that is not in the file: {told(edit)}", "red")
    if change.item and change.differences:
        print_differences(change.differences, change.item.type)
        output.say()
