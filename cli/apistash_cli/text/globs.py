"""The files to which a rule applies, however Cursor, Copilot or Claude Code writes that."""

import re
from collections.abc import Iterator

from apistash.models.definitions.base import Json

KEYS = ("applyTo", "globs", "paths")
_SPELT = (*KEYS, "alwaysApply")
EVERY_FILE = {"*", "**", "**/*", "**/**", "**/*.*"}


def always_applies(fields: Json) -> bool:
    return str(fields.get("alwaysApply")).lower() == "true"


def globs_of(fields: Json, scope: str = "") -> list[str]:
    """The globs, from the project's root. `scope` is the folder that the rule is kept for."""
    given: object = next(filter(None, map(fields.get, KEYS)), [])
    globs = [] if always_applies(fields) else list(_listed(given))
    if globs and all(each.startswith("!") for each in globs):
        globs.insert(0, "**")
    return list(
        dict.fromkeys(_within(scope, each) for each in globs) if scope else dict.fromkeys(globs)
    )


def why_unread(text: str, fields: Json) -> str | None:
    """Says so if the file's front matter seems to give a scope that `fields` lack."""
    start = text.lstrip()[:8000]
    block = start[3:].partition("\n---")[0] if start.startswith("---") else ""
    lines = re.findall(r"(?im)^[^\w\n]*(globs?|apply_?to|paths|always_?apply) ?:", block)
    if key := next((each for each in lines if each not in fields or each not in _SPELT), None):
        return (
            f"its '{key}' cannot be read. Between two --- lines, start a line with globs, applyTo, "
            "paths or alwaysApply, then a colon and a space"
        )
    return None


def everything_in(scope: str) -> str:
    return _within(scope, "**")


def in_words(globs: list[str]) -> str:
    """The globs as a condition that a model can judge."""
    wanted = " or ".join(each for each in globs if not each.startswith("!"))
    unwanted = " or ".join(each[1:] for each in globs if each.startswith("!"))
    but = f", but not {unwanted}" if unwanted else ""
    return f"The task reads or changes a file that matches {wanted}{but}"


def _listed(given: object) -> Iterator[str]:
    if isinstance(given, list):
        for each in given:
            yield from _listed(each) if not isinstance(each, str) else _in_text(each)
    elif isinstance(given, dict):  # YAML takes a bare {src,lib} for a mapping
        yield f"{{{','.join(given)}}}"
    elif given is not None:
        # A list with a bare * in it is no YAML, so it arrives as text.
        text = re.sub(r"(?m)(?:^|[ \t])#(?: .*)?$", "", str(given)).strip()
        yield from _in_text(text[1:-1] if text[:1] + text[-1:] == "[]" else text)


def _in_text(text: str) -> Iterator[str]:
    """Divides at each line's end, and at each comma that is outside all brackets."""
    for line in text.split("\n"):
        depth = start = 0
        for mark in re.finditer(r"\\.|[,{}\[\]()]|$", line):
            depth = max(depth + (mark[0] in ("{", "[", "(")) - (mark[0] in ("}", "]", ")")), 0)
            if not mark[0] or (mark[0] == "," and not depth):
                glob = (
                    line[start : mark.start()]
                    .strip()
                    .removeprefix("- ")
                    .strip("\"'“”\u2018\u2019 ")
                )
                start = mark.end()
                if glob:
                    yield glob


def _within(scope: str, glob: str) -> str:
    sign, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    folder = re.sub(r"[*?\[{}(!,]", r"[\g<0>]", scope).replace("[!]", "!")
    if glob in EVERY_FILE:
        glob = "**"
    elif glob.startswith(("./", "/")):
        glob = glob.partition("/")[2]
    elif glob.startswith(f"{scope}/"):  # its author counted from the root already
        glob = glob.removeprefix(f"{scope}/")
    elif "/" not in glob.rstrip("/"):  # a bare name matches at any depth
        glob = f"**/{glob}"
    return f"{sign}{folder}/{glob}"
