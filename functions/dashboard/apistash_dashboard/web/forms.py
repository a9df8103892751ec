"""A form's fields in the order of the page, as a browser sent them or as they will show."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from apistash.models.errors import Refusal, bad_field
from apistash.transport.gateway import Request, Unreadable
from apistash_dashboard.web import multipart

# The largest form is a Connection's, with 1,000 grants of 11 fields.
MAX_FIELDS = 16_000

# The hidden fields that pages add for their own use.
_ADDED = re.compile(
    r"do|nonce|id|base|accepted|revision|digest|replaces|was_in|encoding|expected_version|card"
    r"|(keep|asked)\..*|.*\.data"
)

Pair = tuple[str, str]


class Upload(NamedTuple):
    name: str
    base64: str

    @property
    def content(self) -> bytes:
        try:
            return base64.b64decode(self.base64, validate=True)
        except ValueError:
            raise Refusal("invalid_params", "The file was damaged. Choose it again.") from None


@dataclass(frozen=True)
class Form:
    """A repeated group is a field `rows` that starts each row, then fields `rows.name`.

    No name holds a position, so the page reorders rows by moving them. `upload` is the content of
    the field `file`.
    """

    pairs: list[Pair] = field(default_factory=list, repr=False)
    upload: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Form":
        return cls(list(_flattened(fields)))

    @classmethod
    def encoded(cls, text: str) -> "Form":
        pairs = parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FIELDS, errors="strict")
        return cls(_with_plain_line_ends(pairs))

    @classmethod
    def asked(cls, request: Request) -> "Form":
        try:
            return cls.encoded(request.event.get("rawQueryString", ""))
        except ValueError:
            raise Refusal("invalid_params", "The address is not valid UTF-8.") from None

    @classmethod
    def sent(cls, request: Request) -> "Form":
        kind = request.headers.get("content-type", "")
        try:
            if not kind.startswith("multipart/form-data"):
                return cls.encoded(request.body().decode())
            pairs = _with_plain_line_ends(multipart.pairs_in(kind, request.body(), MAX_FIELDS))
        except (ValueError, Unreadable):
            told = f"A form must arrive whole, in UTF-8, with at most {MAX_FIELDS:,} fields."
            raise Refusal("invalid_params", told) from None
        files = cls(pairs).files("file")
        return cls(pairs, files[-1].content if files else None)

    def __getitem__(self, name: str) -> str:
        return next((value for key, value in self.pairs if key == name), "")

    def __contains__(self, name: str) -> bool:
        return any(key == name for key, _ in self.pairs)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.pairs if key == name]

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named fields that the form has."""
        return {name: self[name] for name in names if name in self}

    def starting(self, prefix: str) -> list[Pair]:
        return [pair for pair in self.pairs if pair[0].startswith(prefix)]

    def files(self, name: str) -> list[Upload]:
        """The files in a field: any that a refused form kept, and then those chosen just now."""
        return [
            Upload(first[1], second[1])
            for first, second in pairwise(self.pairs)
            if (first[0], second[0]) == (f"{name}.name", f"{name}.data")
        ]

    def number(self, name: str) -> int | None:
        try:
            return int(text) if (text := self[name]) else None
        except ValueError:
            raise bad_field("must be a whole number", name) from None

    def rows(self, name: str) -> list["Form"]:
        """Each row's `origin` is the place that it had when the page was made, or empty if new."""
        rows: list[Form] = []
        for key, value in self.pairs:
            if key == name:
                rows.append(Form([("origin", value)]))
            elif rows and key.startswith(f"{name}."):
                rows[-1].pairs.append((key.removeprefix(f"{name}."), value))
        return rows

    def to_resend(self) -> list[Pair]:
        """The fields that a page may send again. Keys and secrets are never put in a page."""
        return [pair for pair in self.pairs if pair[0] not in ("token", "key", "secret")]

    def typed(self) -> list[Pair]:
        """What a person put in, without the fields that pages add."""
        rows = {name.partition(".")[0] for name, _ in self.pairs if "." in name}
        return [
            (n, v) for n, v in self.to_resend() if v and n not in rows and not _ADDED.fullmatch(n)
        ]

    def with_nth(self, name: str, nth: int, value: str) -> "Form":
        """Changes one of the fields that have this name, in its place."""
        places = [at for at, pair in enumerate(self.pairs) if pair[0] == name][nth : nth + 1]
        pairs = [(name, value) if at in places else pair for at, pair in enumerate(self.pairs)]
        return Form(pairs, self.upload)

    def but(self, **changes: Any) -> "Form":
        """A copy with these fields replaced. None removes a field."""
        kept = [pair for pair in self.pairs if pair[0] not in changes]
        return Form([*kept, *_flattened(changes)], self.upload)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[Pair]:
    for name, value in fields.items():
        for index, each in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(each, dict):
                yield name, str(index)
                yield from _flattened(each, f"{name}.")
            elif each is not None and each is not False:
                yield prefix + name, "on" if each is True else str(each)


def _with_plain_line_ends(pairs: Iterable[Pair]) -> list[Pair]:
    return [(name, value.replace("\r\n", "\n")) for name, value in pairs]
