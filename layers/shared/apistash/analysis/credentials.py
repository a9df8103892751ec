"""Finds text that is surely a credential, so that it can be refused before it is stored."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from apistash.models.errors import Fault, Place, Refusal

EXAMPLE_MARK = "apistash:example"
MOST_COMPARED = 200

# Only formats that their issuers made recognisable. Each starts with fixed text, for speed.
_FORMATS = (
    ("an apistash key", r"aps_[A-Za-z0-9_-]{43}(?![\w-])"),
    ("an apistash token", r"aps_t_[A-Za-z0-9_-]{43}(?![\w-])"),
    ("an apistash token", r"aps_r_[a-z0-9._-]{1,128}(?:~[A-Za-z0-9_-]{43}){2}(?![\w-])"),
    ("an AWS access key", r"A[KS]IA[A-Z2-7]{16}\b"),
    ("an AWS secret key", r"_access_key[\"']?[ :=]{1,4}[\"']?[A-Za-z0-9/+]{40}(?![\w/+])"),
    ("an AWS secret key", r"_ACCESS_KEY[\"']?[ :=]{1,4}[\"']?[A-Za-z0-9/+]{40}(?![\w/+])"),
    ("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{36,255}"),
    ("a GitHub token", r"github_pat_[A-Za-z0-9_]{60,255}"),
    ("a GitLab token", r"glpat-[A-Za-z0-9_-]{20,255}"),
    ("a Slack token", r"xox[abprs]-[0-9]{8,20}-[A-Za-z0-9-]{10,255}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{24}"),
    ("a Google API key", r"AIza[A-Za-z0-9_-]{35}(?![\w-])"),
    ("a Stripe key", r"sk_live_[A-Za-z0-9]{20,255}"),
    ("a Stripe key", r"rk_live_[A-Za-z0-9]{20,255}"),
    ("an API key", r"sk-(?:(?:ant|proj|svcacct|admin)-[\w-]{32,255}|[A-Za-z0-9]{48}\b)"),
    ("an npm token", r"npm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"pypi-AgE[A-Za-z0-9_-]{50,500}"),
    # In JSON, its line ends are written \n.
    ("a private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\:,]{60,8000}+-----END"),
)
_PLACEHOLDER = re.compile(r"(?i)example|your|xxxx|0000|1234|abcd|dummy|placeholder|password@")
# A private key is so long that it often holds a short word by chance.
_JUDGED = 100


class Credential(NamedTuple):
    line: int
    kind: str
    value: str

    def __repr__(self) -> str:
        return f"{self.kind} on line {self.line}"


def credentials_in(text: str) -> Iterator[Credential]:
    for kind, pattern in _FORMATS:
        for line, found in unmarked(pattern, text):
            before, value = text[max(found.start() - 2, 0) : found.start()], found[0]
            in_a_word = value[0].isalnum() and before[-1:].isalnum() and before[0] != "\\"
            # Where a token ends in one character over and over, somebody typed it.
            is_filler = len(set(value[-16:])) < 3
            if not (in_a_word or is_filler):
                yield Credential(line, kind, value)


def unmarked(pattern: str, text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match with its line's number, but for placeholders and marked examples."""
    line, counted, marked = 1, 0, None
    for found in re.finditer(pattern, text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        marked = _marked_lines(text) if marked is None else marked
        cut_short = text.startswith(("...", "…"), found.end())
        if not (cut_short or line in marked or _PLACEHOLDER.search(found[0][:_JUDGED])):
            yield line, found


def _marked_lines(text: str) -> set[int]:
    """The mark counts for its own line. In a comment by itself, it counts for the next."""
    marked = set()
    for number, line in enumerate(text.split("\n") if EXAMPLE_MARK in text else (), 1):
        if EXAMPLE_MARK in line:
            is_alone = not any(map(str.isalnum, line.replace(EXAMPLE_MARK, "")))
            marked.add(number + 1 if is_alone else number)
    return marked


def texts_of(
    value: Any, place: Place = (), *, with_names: bool = True
) -> Iterator[tuple[Place, str]]:
    """Every text in a definition's JSON, with its place. A binary Resource is decoded."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, bytes):
        yield place, value.decode("latin-1")
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from texts_of(each, (*place, index), with_names=with_names)
    elif isinstance(value, Mapping):
        if not place and value.get("encoding") == "base64":
            value = {**value, "content": base64.b64decode(value["content"])}
        # The names come first, since one that is a credential must not be shown as a place.
        if with_names:
            yield place, "\n".join(value)
        for name, each in value.items():
            yield from texts_of(each, (*place, name), with_names=with_names)


def require_none(new: Iterable[tuple[Place, str]], stored: Iterable[tuple[Place, str]]) -> None:
    """Refuses a credential in `new` that is not in `stored`, which is read only if needed."""
    every = ((place, each) for place, text in new for each in credentials_in(text))
    found = list(islice(every, MOST_COMPARED + 1))
    for _, text in stored if 0 < len(found) <= MOST_COMPARED else ():
        if not (found := [(place, each) for place, each in found if each.value not in text]):
            return
    if found:
        place, first = found[0]
        cause = (
            f"line {first.line} holds {first.kind}. Nothing was stored, since every version is "
            f"kept and sent to models. Remove it or, if it is made up, write {EXAMPLE_MARK} on "
            "that line"
        )
        raise Refusal.of([Fault(place, cause)]) if place else Refusal("invalid_params", cause)
