"""Finds a secret in a text, in any of its usual spellings, in bounded time.

A regular expression of a whole secret would be slow to compile and could backtrack without end. So
one finds only where a secret may start, and the rest is followed a character at a time.
"""

import base64
import html
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from apistash.models.errors import Refusal

REDACTED = "[redacted]"
MAX_CPU_SECONDS = 2
_START_CHARACTERS = 3

Redact = Callable[[str], str]
_Spelling = list[tuple[str, ...]]  # the forms that each character may take


def redactor(secrets: Iterable[str]) -> Redact:
    """Returns a function that redacts these secrets. All its calls share one time limit."""
    spellings = [each for secret in secrets for each in _spellings(secret)]
    deadline = time.thread_time() + MAX_CPU_SECONDS

    def redact(text: str) -> str:
        parts, done = [], 0
        for start, end in sorted(s for each in spellings for s in _spans(each, text, deadline)):
            if start >= done:
                parts += [text[done:start], REDACTED]
            done = max(done, end)
        return "".join(parts) + text[done:]

    return redact


def _spans(spelling: _Spelling, text: str, deadline: float) -> Iterator[tuple[int, int]]:
    choices = ("|".join(map(re.escape, forms)) for forms in spelling[:_START_CHARACTERS])
    starts = re.compile("".join(f"(?:{each})" for each in choices))
    position = 0
    while spelling and (found := starts.search(text, position)):
        ends = {found.start()}
        for forms in spelling:
            _require_time(deadline)
            ends = {at + len(form) for at in ends for form in forms if text.startswith(form, at)}
            if not ends:
                break
        else:
            yield found.start(), max(ends)
        position = max(ends, default=found.start() + 1)
    _require_time(deadline)


def _require_time(deadline: float) -> None:
    if time.thread_time() > deadline:
        cause = "It took too long to search for secrets. The request was sent."
        raise Refusal("upstream_error", f"The reply is withheld. {cause}")


def _spellings(secret: str) -> Iterator[_Spelling]:
    """A secret's spellings: plain, with characters escaped for a URL, JSON or HTML, and base64."""
    yield list(map(_forms, secret))
    signs = {"+": (*_forms("+"), "-"), "/": (*_forms("/"), "_")}
    for shift in range(3):
        # Leaves out the characters at each end that depend on what stands beside it.
        data = b"\0" * shift + secret.encode()
        core = base64.b64encode(data).decode()[(0, 2, 3)[shift] : len(data) * 4 // 3]
        yield [signs.get(each, (each,)) for each in core]


@cache
def _forms(character: str) -> tuple[str, ...]:
    code = ord(character)
    forms = {character, html.escape(character), json.dumps(character)[1:-1]}
    forms |= {f"&#{code};", f"&#0{code};"} | {"/": {r"\/"}, " ": {"+"}}.get(character, set())
    for digits in (f"{code:02x}", f"{code:02X}"):
        forms |= {f"%{digits}", f"%25{digits}", f"&#x{digits};", f"&#X{digits};"}
        forms |= {f"\\u{digits:0>4}", f"\\U{digits:0>4}"}
    return tuple(sorted(forms))
