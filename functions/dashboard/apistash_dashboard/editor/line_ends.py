"""Undoes what a browser does to a text, so that the lines that nobody touched keep their bytes."""

import re

from apistash.analysis.line_diff import Differ

_LINE_END = re.compile("(\r\n|\r|\n)")


def as_shown(text: str) -> str:
    """A stored text as a browser's field holds it."""
    text = text.encode(errors="surrogateescape").decode(errors="replace")
    return _LINE_END.sub("\n", text).replace("\0", "\ufffd")


def as_typed(typed: str, was: str, *, one_line: bool = False) -> str:
    """What to store for a field that was opened on `was`, and came back as `typed`."""
    shown = as_shown(was)
    if typed == shown or (one_line and typed == shown.replace("\n", "")):
        return was
    usual = "\r\n" if was.count("\r\n") * 2 > was.count("\n") else "\n"
    parts = _LINE_END.split(was)
    old = list(zip(parts[::2], [*parts[1::2], usual], strict=True))
    new: list[tuple[str, str]] = []
    at = 0
    for run in Differ().runs(shown.split("\n"), typed.split("\n")):
        before, at = old[at : at + len(run.old)], at + len(run.old)
        ends = [end for _, end in before]
        if len(ends) != len(run.new):  # only the last line has a sure counterpart
            ends = [usual] * (len(run.new) - 1) + (ends[-1:] or [usual])
        new += before if run.same else zip(run.new, ends, strict=False)
    return _joined(new)


def _joined(lines: list[tuple[str, str]]) -> str:
    parts = [""]
    for line, end in lines:
        # After a lone CR, an empty line's LF would read as the rest of that line end.
        fused = parts[-1] == "\r" and not line and end == "\n"
        parts += [line, "\r\n" if fused else end]
    return "".join(parts[:-1])
