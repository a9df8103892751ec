"""A Custom Tool's definition: one HTTPS request, with places for arguments and secrets."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from apistash import Json
from apistash.models import NAME
from apistash.models.base import invalid, over_limit
from apistash.models.definitions.argument_schema import checked_schema
from apistash.models.definitions.base import Definition
from apistash.models.definitions.prompt import ARGUMENT
from apistash.models.errors import Place
from apistash.models.fields import characters, size_of
from apistash.models.hosts import canonical_host
from apistash.models.space import Space

SECRET = "secret:"
PLACEHOLDER = r"\{\{(" + f"{SECRET}{NAME}|{ARGUMENT}" + r")\}\}"
FORM = "application/x-www-form-urlencoded"
MAX_SECRETS = 8

_STORED = {"stored": True}
_URL = r"(?is)https://([^/?#]*)([^?#]*)\??([^#]*)"
_BODY_TYPE = f"(?i)(.+[/+]json|{FORM})(;[^{{]*+)?"
# These frame the request or change how the reply is framed, so they are the server's to set.
_RESERVED_HEADERS = (
    "accept-encoding connection content-length expect host te trailer transfer-encoding upgrade"
)


def mcp_name(space: Space, name: str) -> str:
    """At most 48 of a-z, 0-9 and '_'. The digest tells apart what the slug does not."""
    digest = base64.b32encode(hashlib.sha256(f"{space.label}/{name}".encode()).digest())
    return f"custom_{re.sub('[.-]', '_', name[:30])}_{digest[:10].decode().lower()}"


def placeholders(template: str) -> list[str]:
    return re.findall(PLACEHOLDER, template)


def _small(value: Json) -> Json:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise invalid("must hold only finite numbers") from None
    if size_of(text) > 32 * 1024:
        raise over_limit("32 KiB as JSON")
    return value


def _schema(given: Json, info: ValidationInfo) -> Json:
    if info.context == _STORED:
        return given
    _small({word: value for word, value in given.items() if word != "$schema"})  # before any work
    return _small(checked_schema(given))


def _url(url: str) -> str:
    match = re.fullmatch(_URL, url)
    if not match or re.search(r"[\x00-\x1f\x7f]", url):
        raise invalid("must start with https://, and be one line with no #fragment")
    if canonical_host(match[1]) is None:
        raise invalid("must have a fixed host in ASCII, with no placeholder, user or password")
    if re.search("[{}]", re.sub(PLACEHOLDER, "", url)):
        raise invalid("write a placeholder as {{name}} or {{secret:name}}, and a brace as %7B")
    if any(placeholders(pair.partition("=")[0]) for pair in match[3].split("&")):
        raise invalid("a placeholder can be a query parameter's value, but not its name")
    return url


def _headers(headers: dict[str, str]) -> dict[str, str]:
    seen = set()
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,128}", name):
            raise invalid("is not a header's name", name)
        if (key := name.lower()) in _RESERVED_HEADERS.split():
            raise invalid("is set by the server; leave it out", name)
        if key in seen:
            raise invalid("is given twice; header names ignore case", name)
        if not re.fullmatch("[ -~]*", value):
            raise invalid("must be printable ASCII on one line", name)
        if key == "authorization" and not placeholders(value):
            raise invalid("must not hold a credential; write {{secret:name}} in its place", name)
        if key == "content-type" and not re.fullmatch(_BODY_TYPE, value):
            raise invalid(f"must be a JSON type or {FORM}", name)
        seen.add(key)
    return headers


Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given),
]
Url = Annotated[
    str,
    characters(2048),
    AfterValidator(_url),
    Field(description="https://HOST/path?key={{name}}. The host is fixed."),
]
Headers = Annotated[
    dict[str, str],
    AfterValidator(_small),
    AfterValidator(_headers),
    Field(description='Such as {"Authorization": "Bearer {{secret:name}}"}.'),
]
InputSchema = Annotated[
    dict[str, JsonValue],
    AfterValidator(_schema),
    Field(description="A JSON Schema of the arguments: an object, with no $ref."),
]
Body = Annotated[
    dict[str, JsonValue],
    AfterValidator(_small),
    Field(description="A JSON template. If empty, arguments with no placeholder are the body."),
]
Timeout = Annotated[int, Field(ge=1, le=20)]


class CustomTool(Definition):
    body_fields = frozenset({"url", "headers", "body", "timeout_seconds"})

    method: Method = "GET"
    url: Url
    input_schema: InputSchema = Field(default_factory=lambda: checked_schema({}))
    headers: Headers = {}
    body: Body = {}
    timeout_seconds: Timeout = 10

    @classmethod
    def join(cls, outline: Json, body: Json) -> Self:
        """Opens a stored tool. Its schema is not checked again, as limits may have tightened."""
        return cls.model_validate(outline | body, context=_STORED)

    @property
    def url_parts(self) -> tuple[str, str, str]:
        """The host as the allow-list spells it, and the templates of the path and the query."""
        authority, path, query = re.findall(_URL, self.url)[0]
        return canonical_host(authority) or "", path or "/", query

    @property
    def host(self) -> str:
        return self.url_parts[0]

    @property
    def sends_body(self) -> bool:
        return self.method in ("POST", "PUT", "PATCH")

    @property
    def arguments(self) -> Json:
        """Each argument's schema, by its name."""
        return dict(self.input_schema["properties"])  # type: ignore[arg-type]

    @property
    def placed(self) -> set[str]:
        """What has a placeholder: arguments by name, and secrets as 'secret:name'."""
        return set(self.uses)

    @property
    def uses(self) -> Counter[str]:
        """How many placeholders each name in `placed` has."""
        return Counter(name for _, text in self._templates() for name in placeholders(text))

    @property
    def secrets(self) -> list[str]:
        return sorted(name.removeprefix(SECRET) for name in self.placed if name.startswith(SECRET))

    def _templates(self) -> Iterator[tuple[Place, str]]:
        return _strings({"url": self.url, "headers": self.headers, "body": self.body}, ())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        declared, placed = self.arguments, self.placed
        for place, template in self._templates():
            if re.search(r"\{\{", re.sub(PLACEHOLDER, "", template)):
                raise invalid("write a placeholder as {{name}} or {{secret:name}}", *place)
            for name in placeholders(template):
                if name not in declared and not name.startswith(SECRET):
                    cause = f"'{name}' is not in input_schema; a secret is {{{{secret:name}}}}"
                    raise invalid(cause, *place)
        if len(self.secrets) > MAX_SECRETS:
            raise over_limit(f"{MAX_SECRETS} secrets", "headers")
        schema: Json = self.input_schema
        for name in placeholders(self.url_parts[1]):
            optional = name in declared and name not in schema.get("required", ())
            if optional and "default" not in declared[name]:
                raise invalid(f"'{name}' is in the path, so require it or give it a default", "url")
        if self.body and not self.sends_body:
            raise invalid(f"a {self.method} request has none", "body")
        if self.body and (unplaced := sorted(declared.keys() - placed)):
            raise invalid(f"the argument '{unplaced[0]}' has no placeholder anywhere", "body")
        return self


def _strings(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, (*place, step))
