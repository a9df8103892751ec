"""Reads file patterns as people write them. It needs the standard library alone."""

import re

EVERY_FILE = frozenset({"*", "**", "**/*", "**/**", "**/*.*"})


def split(line: str) -> list[str]:
    """The patterns on one line, divided at each comma that is outside all brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"\\.|[,{}\[\]()]", line):
        if mark[0] in ("{", "[", "("):
            depth += 1
        elif mark[0] in ("}", "]", ")"):
            depth = max(depth - 1, 0)
        elif mark[0] == "," and not depth:
            parts.append(line[start : mark.start()])
            start = mark.end()
    return [part.strip() for part in (*parts, line[start:]) if part.strip()]
