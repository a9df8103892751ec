"""Stored Markdown as HTML that runs nothing and loads nothing."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup

# A page's own headings take the levels above.
HEADINGS_FROM = 4
# What one page formats, counting each cell of a table as one more character.
MAX_CHARACTERS = 60_000


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match("https?://|mailto:", url, re.IGNORECASE))


def _fit_the_page(state: StateCore) -> None:
    for block in state.tokens:
        if block.type in ("heading_open", "heading_close"):
            block.tag = f"h{min(6, int(block.tag[1]) + HEADINGS_FROM - 1)}"
        if style := block.attrs.pop("style", None):  # a table's alignment, which the policy forbids
            block.attrs["class"] = str(style).removeprefix("text-align:")
        for token in block.children or ():
            if token.type == "link_open":
                token.attrs["rel"] = "noreferrer nofollow"


# Link definitions stay as text, or they would hide from a reader what a model is told.
_PARSER = _Parser("js-default", {"maxNesting": 20}).disable(["image", "reference"])
_PARSER.core.ruler.push("fit_the_page", _fit_the_page)


class Formatter:
    """Formats a page's Markdown, up to `MAX_CHARACTERS` in all. Further texts stay as source."""

    def __init__(self) -> None:
        self._room = MAX_CHARACTERS

    def as_html(self, text: str) -> Markup:
        if len(text) > self._room or (cost := len(text) + _cells(text)) > self._room:
            return Markup("<pre>\n{}</pre>").format(text)
        self._room -= cost
        return Markup(_PARSER.render(text))


def _cells(text: str) -> int:
    """An upper bound on the cells in a text's tables. Short rows are padded to the header."""
    blocks = (re.split("[\r\n]", block) for block in text.replace("\r\n", "\n").split("\n\n"))
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)
