"""The files to which a rule applies, whichever client's keys say so."""

import re

from apistash import Json
from apistash_cli.text import globs
from apistash_cli.text.front_matter import is_yes

# Every client's key is read in every rule, since people copy rules from one client to another.
KEYS = ("applyTo", "globs", "paths")
_SPELT = (*KEYS, "alwaysApply")


def always_applies(fields: Json) -> bool:
    return is_yes(fields.get("alwaysApply"))


def globs_of(fields: Json, scope: str = "") -> list[str]:
    """The globs, from the project's root. `scope` is the folder that the rule is kept for."""
    given: object = next(filter(None, map(fields.get, KEYS)), [])
    found = [] if always_applies(fields) else globs.with_a_start(list(globs.listed(given)))
    return list(dict.fromkeys(globs.within(scope, each) if scope else each for each in found))


def why_unread(text: str, fields: Json) -> str | None:
    """A complaint, if the front matter seems to give globs that could not be read as a field."""
    start = text.lstrip()[:8000]
    block = start[3:].partition("\n---")[0] if start.startswith("---") else ""
    lines = re.findall(r"(?im)^[^\w\n]*(globs?|apply_?to|paths|always_?apply) ?:", block)
    if key := next((each for each in lines if each not in fields or each not in _SPELT), None):
        return (
            f"its '{key}' cannot be read. Between two --- lines, start a line with globs, applyTo, "
            "paths or alwaysApply, then a colon and a space"
        )
    return None
