"""Stored text exactly as a model gets it, with the characters that a screen hides made visible."""

import re

from markupsafe import Markup, escape

# Past this many on a page, a hidden character is shown as U+FFFD and not named.
MAX_MARKS = 2_000
NAMED_PER_MARK = 6

_TAGS = "\U000e0020-\U000e007e"
# Controls, separators, blank letters, and all that Unicode calls Default_Ignorable_Code_Point.
_UNSEEN = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_RUN = re.compile(f"[{_UNSEEN}]+|\r(?!\n)")
# After a character beyond ASCII, these are part of an emoji or of a script's spelling.
_SPELLING = ("\ufe0f", "\u200c", "\u200d", "\ufe0f\u200d")


class Marker:
    """Marks the invisible characters of one page, up to `MAX_MARKS` in all."""

    def __init__(self) -> None:
        self._room = MAX_MARKS

    def marked(self, text: str) -> Markup:
        parts, at = [], 0
        for run in _RUN.finditer(text):
            if run[0] in _SPELLING and not text[run.start() - 1 : run.start()].isascii():
                continue
            if not self._room:
                break
            self._room -= 1
            mark = Markup('<mark title="Invisible, and read by a model">{}</mark>')
            parts += [escape(text[at : run.start()]), mark.format(_named(run[0]))]
            at = run.end()
        rest = text[at:] if self._room else _RUN.sub("\ufffd", text[at:])
        return Markup().join([*parts, escape(rest)])


def _named(run: str) -> str:
    """Names a run of invisible characters. Tag characters mirror ASCII, so they are spelt out."""
    others = re.sub(f"[{_TAGS}]", "", run)
    names = [f"U+{ord(each):04X}" for each in others[:NAMED_PER_MARK]]
    if len(others) > NAMED_PER_MARK:
        names.append(f"and {len(others) - NAMED_PER_MARK:,} more")
    if spelt := re.sub(f"[^{_TAGS}]", "", run):
        names.append("hidden text: " + "".join(chr(ord(each) & 0x7F) for each in spelt))
    return " ".join(names)
