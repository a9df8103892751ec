"""A Resource's definition: a text or binary document with a MIME type."""

import base64
from functools import cache
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from apistash.models.base import Input, invalid, over_limit
from apistash.models.definitions.base import Definition
from apistash.models.fields import MAX_TEXT_BYTES, Matching, ResourcePath, size_of

Encoding = Literal["text", "base64"]
MimeType = Annotated[
    str,
    Matching(
        r"[A-Za-z0-9!#$&^_.+-]{1,127}/[A-Za-z0-9!#$&^_.+-]{1,127}(?: ?;[ -~]{1,100})?",
        "a MIME type such as text/markdown",
    ),
]

# Python's own table lacks these in some versions, and a default must not vary with the machine.
_BY_SUFFIX = {
    ".md": "text/markdown",
    ".markdown": "text/markdown",
    ".rst": "text/x-rst",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".toml": "application/toml",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".webp": "image/webp",
}


@cache
def _pythons_table() -> dict[str, str]:
    from mimetypes import MimeTypes  # a task's start does not need it

    return MimeTypes().types_map[True]


def mime_type_for(path: str, encoding: Encoding) -> str:
    suffix = PurePosixPath(path).suffix.lower()
    known = _BY_SUFFIX.get(suffix) or _pythons_table().get(suffix)
    return known or ("text/plain" if encoding == "text" else "application/octet-stream")


class Resource(Definition):
    body_fields = frozenset({"content"})

    content: str
    encoding: Encoding = "text"
    mime_type: MimeType | None = Field(default=None, description="By default, from the path.")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.size() > MAX_TEXT_BYTES:
            raise over_limit("384 KiB", "content")
        return self

    def size(self) -> int:
        if self.encoding == "text":
            return size_of(self.content)
        try:
            return len(base64.b64decode(self.content, validate=True))
        except ValueError:
            raise invalid("must be base64 on one line, as encoding says", "content") from None

    def named(self, name: str) -> Self:
        return self.but(mime_type=self.mime_type or mime_type_for(name, self.encoding))

    @classmethod
    def check_name(cls, name: str) -> None:
        _Pathed.parse({"path": name})


class _Pathed(Input):
    path: ResourcePath
