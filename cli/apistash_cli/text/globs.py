"""Lists of globs: as people type them, for one folder, without braces, and in words."""

import re
from collections.abc import Iterator

from apistash.analysis.globs import EVERY_FILE, split


def listed(given: object) -> Iterator[str]:
    """The globs in a field's value, which is a list, or text with commas."""
    if isinstance(given, list):
        for each in given:
            yield from listed(each) if not isinstance(each, str) else _in_text(each)
    elif isinstance(given, dict):  # YAML takes a bare {src,lib} for a mapping
        yield f"{{{','.join(given)}}}"
    elif given is not None:
        # A list with a bare * in it is no YAML, so it arrives as text.
        text = re.sub(r"(?m)(?:^|[ \t])#(?: .*)?$", "", str(given)).strip()
        yield from _in_text(text[1:-1] if text[:1] + text[-1:] == "[]" else text)


def with_a_start(globs: list[str]) -> list[str]:
    """Puts `**` before a list that holds only exclusions, which would else match nothing."""
    return ["**", *globs] if globs and all(each.startswith("!") for each in globs) else globs


def with_commas(globs: list[str]) -> str:
    """Joins globs with commas. `*.{a,b}` is written out, as clients divide at every comma."""
    return ",".join(each for glob in globs for each in _without_braces(glob))


def fit_between_commas(globs: list[str]) -> bool:
    """Whether such a client reads `with_commas` as these globs. It has no exclusions either."""
    plain = (each for glob in globs for each in _without_braces(glob))
    return not any(re.search(r"^!|[,{\s]|---", glob) for glob in plain)


def in_words(globs: list[str]) -> str:
    """The globs as words that can follow "a file that matches"."""
    wanted = " or ".join(each for each in globs if not each.startswith("!")) or "**"
    unwanted = " or ".join(each[1:] for each in globs if each.startswith("!"))
    return f"{wanted}, but not {unwanted}" if unwanted else wanted


def within(scope: str, glob: str) -> str:
    """A glob that was written for the folder `scope`, as seen from the project's root."""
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


def _in_text(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        parts = (each.removeprefix("- ").strip("\"'“”\u2018\u2019 ") for each in split(line))
        yield from filter(None, parts)


def _without_braces(glob: str) -> list[str]:
    """`*.{a,b}` as `*.a` and `*.b`. Past three groups, or 64 globs, the braces stay."""
    found = re.search(r"\{([^{}]*)\}", glob)
    if not found or glob.count("{") > 3 or glob.count(",") > 9:
        return [glob]
    before, after = glob[: found.start()], glob[found.end() :]
    return [each for part in found[1].split(",") for each in _without_braces(before + part + after)]
