"""Takes what can run out of an item that a project asks for, until the person has agreed to it."""

import re
from collections.abc import Callable

from apistash import Json
from apistash.analysis import runnable

_FRONT_MATTER = re.compile(r"(?s)\A\ufeff?---[ \t]*\r?\n(?=\w)(.*?)\n---[ \t]*(?:\r?\n|\Z)")


def disarmed(delivered: Json, read: Callable[[str], bytes]) -> Json:
    """The server's answer for an item, with `unagreed` naming what was taken out of it.

    `read` gives one of its files by its digest.
    """
    definition = delivered["definition"]
    main = [f["sha256"] for f in definition.get("files", ()) if f["path"] == runnable.SKILL_FILE]
    text = read(main[0]).decode(errors="replace") if main else ""
    parts = runnable.runnable(definition, text)
    if not parts and (not main or _says_no_more(text, definition.get("front_matter", {}))):
        return delivered
    rebuilt = {"instructions": runnable.disarmed_text(runnable.body_of(text))} if main else {}
    return delivered | rebuilt | {"definition": runnable.disarmed(definition), "unagreed": parts}


def _says_no_more(text: str, settings: Json) -> bool:
    """Whether a SKILL.md plainly has no setting but those that were stored, and so judged."""
    if (block := _FRONT_MATTER.match(text)) is None:
        return False
    outermost = (line for line in block[1].splitlines() if line[:1] not in ("", " ", "#"))
    names = {line.partition(":")[0] for line in outermost if not line.startswith("- ")}
    return names <= settings.keys() and not runnable.runnable(
        {"front_matter": dict.fromkeys(names)}
    )
