"""Cuts Markdown at its real headings. Every line lands in exactly one section."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from apistash_cli.system.failure import Failure

# The parser takes about one step for a line of prose, and four for a list's item.
MAX_STEPS = 200_000


def _count_step(state: StateBlock, *_: object) -> bool:
    """A rule that matches nothing. It stops a parse whose time and memory would be out of scale."""
    state.env["steps"] = state.env.get("steps", 0) + 1
    if state.env["steps"] > MAX_STEPS:
        raise Failure("holds too many lines, list items or quotations to read; divide it")
    return False


def _parser(*, html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html}).disable(["inline", "text_join"])
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "count", _count_step, {"alt": ends})
    return parser


# Agent files wrap Markdown in tags such as <rules>, which must not hide the headings inside.
_PARSER = _parser(html=False)


@dataclass(frozen=True)
class Section:
    """A heading with what follows it. The text before any heading has the level 0."""

    title: str
    level: int
    text: str
    load_when: str | None = None
    reason: str = ""


def trimmed(text: str) -> str:
    """Without the blank lines at either end."""
    start = len(text) - len(text.lstrip())
    end = text.find("\n", len(text.rstrip()))
    return text[text.rfind("\n", 0, start) + 1 : end if end >= 0 else None] if text.strip() else ""


def cut(text: str, level: int) -> list[Section]:
    """Cuts at each heading of this level and, after the first such one, at higher ones too.

    The first section is the text before any cut, and may be empty.
    """
    tokens, starts = _PARSER.parse(text), [(0, "", 0)]
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            own = int(token.tag[1])
            if own == level or (own < level and len(starts) > 1):
                starts.append((token.map[0], " ".join(inline.content.split())[:200], own))
    lines = text.split("\n")
    ends = [start for start, *_ in starts[1:]] + [len(lines)]
    return [
        Section(title, own, trimmed("\n".join(lines[start:end])))
        for (start, title, own), end in zip(starts, ends, strict=True)
    ]


def prose_of(text: str, *, plain_fences: bool = False) -> list[str]:
    """The lines that are neither code nor headings."""
    lines = text.split("\n")
    for token in _PARSER.parse(text):
        code = token.type == "fence" and not (plain_fences and token.info.strip() in ("", "text"))
        if (code or token.type == "heading_open") and token.map:
            lines[slice(*token.map)] = [""] * (token.map[1] - token.map[0])
    return [line for line in lines if line.strip()]


def code_lines(text: str) -> set[int]:
    """The numbers, from 0, of the lines in code blocks."""
    blocks = (each.map for each in _PARSER.parse(text) if each.type in ("fence", "code_block"))
    return {number for lines in blocks if lines for number in range(*lines)}


def without_comments(text: str) -> str:
    """Without the HTML comments that start a block. One in a sentence, a list or code stays."""
    if "<!--" not in text:
        return text
    lines: list[str | None] = list(text.split("\n"))
    for token in _parser(html=True).parse(text):
        opens = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if opens and token.level == 0 and token.map and "-->" in token.content:
            closed, _, after = token.content.rpartition("-->")
            rest = (re.sub(r"(?s)<!--.*?-->", "", f"{closed}-->") + after).rstrip()
            lines[slice(*token.map)] = [rest or None] + [None] * (token.map[1] - token.map[0] - 1)
    return "\n".join(line for line in lines if line is not None)


def title_of(text: str) -> str:
    """Its first heading, if it has one."""
    found = pairwise(_PARSER.parse(text))
    return plain(next((b.content for a, b in found if a.type == "heading_open"), ""))


def plain(markdown: str) -> str:
    """A heading or a line as words, with no numbering, emphasis, link syntax or emoji before it."""
    text = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", markdown[:1000])
    text = re.sub(r"^\W*(\d+[.)]\s+)?", "", re.sub(r"[*`]", "", text))
    return " ".join(text.split()).rstrip(":.")


def joined(sections: Sequence[Section]) -> Section:
    return replace(sections[0], text="\n\n".join(each.text for each in sections if each.text))


def at_most(sections: list[Section], most: int) -> list[Section]:
    """Joins neighbouring sections until there are no more than `most`."""
    size = -(-len(sections) // most) or 1
    return [joined(sections[start : start + size]) for start in range(0, len(sections), size)]
