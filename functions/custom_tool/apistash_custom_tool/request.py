"""Fills a tool's templates in one pass, with each value encoded for the place that it lands in."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote, urlencode

from pydantic_core import to_json

from apistash import Json, __version__
from apistash.models.definitions.custom_tool import (
    FORM,
    PLACEHOLDER,
    SECRET,
    CustomTool,
    placeholders,
)
from apistash.models.errors import Refusal
from apistash.transport.outbound.send import Request
from apistash_custom_tool.integers import with_integers

MAX_FILLED_CHARACTERS = 1_000_000

_ALREADY_URL = "/?:@!$&'()*+,;=%"


def request_for(tool: CustomTool, given: Json, secrets: Mapping[str, str]) -> Request:
    """Builds the request. A parameter, header or field whose argument is absent is left out."""
    defaults = {name: each["default"] for name, each in tool.arguments.items() if "default" in each}
    arguments = with_integers(defaults | given, tool.input_schema)
    values = arguments | {SECRET + name: value for name, value in secrets.items()}
    uses = tool.uses
    _require_room(sum(len(_text(value)) * uses.get(name, 1) for name, value in values.items()))
    loose = {name: value for name, value in arguments.items() if name not in uses}
    host, path, query = tool.url_parts
    pairs = list(_query(query, values))
    headers = {"user-agent": f"apistash/{__version__}"} | _headers(tool.headers, values)
    body = None
    if tool.sends_body:
        fields = _body(tool.body, values) if tool.body else loose
        is_form = headers.setdefault("content-type", "application/json").lower().startswith(FORM)
        body = _form(fields).encode() if is_form else to_json(fields)
    elif loose:
        pairs.append(_form(loose))
    query = "&".join(filter(None, pairs))
    target = _path(path, values) + (f"?{query}" if query else "")
    return Request(tool.method, host, target, headers, body)


def _require_room(characters: int) -> None:
    """Refuses a request that would be too large. It is called before the request is built."""
    if characters > MAX_FILLED_CHARACTERS:
        limit = f"the limit of {MAX_FILLED_CHARACTERS:,} characters"
        raise Refusal("limit_exceeded", f"The request would be over {limit}. Send less.")


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def _complete(template: str, values: Json) -> bool:
    return all(name in values for name in placeholders(template))


def _filled(
    template: str,
    values: Json,
    fixed: Callable[[str], str] = str,
    given: Callable[[str], str] = str,
) -> str:
    parts = re.split(PLACEHOLDER, template)
    parts[::2] = map(fixed, parts[::2])
    parts[1::2] = [given(_text(values[name])) for name in parts[1::2]]
    return "".join(parts)


def _in_url(template: str, values: Json) -> str:
    return _filled(template, values, lambda t: quote(t, _ALREADY_URL), lambda t: quote(t, ""))


def _path(template: str, values: Json) -> str:
    segments = []
    for segment in template.split("/"):
        segments.append(filled := _in_url(segment, values))
        # Some servers decode a slash before they resolve dots.
        steps = set(re.split(r"[/\\;]", unquote(filled)))
        if (names := placeholders(segment)) and (not filled or steps & {".", ".."}):
            cause = "is part of a path, so must not be empty or hold a '.' or '..' step"
            raise Refusal("invalid_params", f"{names[0]}: {cause}")
    return "/".join(segments)


def _query(template: str, values: Json) -> Iterator[str]:
    repeated = 0
    for pair in template.split("&"):
        if _complete(pair, values):
            name, _, value = pair.partition("=")
            whole = re.fullmatch(PLACEHOLDER, value)
            if whole and isinstance(items := values[whole[1]], list):
                _require_room(repeated := repeated + len(name) * len(items))
                name = _in_url(name, {})
                yield from (f"{name}={quote(_text(each), '')}" for each in items)
            else:
                yield _in_url(pair, values)


def _headers(templates: dict[str, str], values: Json) -> dict[str, str]:
    for name in placeholders(" ".join(templates.values())):
        if not re.fullmatch("[ -~]*", _text(values.get(name, ""))):
            cause = "goes in a header, so must be printable ASCII on one line"
            raise Refusal("invalid_params", f"{name}: {cause}")
    return {
        name.lower(): _filled(template, values)
        for name, template in templates.items()
        if _complete(template, values)
    }


def _body(template: Any, values: Json) -> Any:
    def present(inner: object) -> bool:
        return not isinstance(inner, str) or _complete(inner, values)

    if isinstance(template, dict):
        return {name: _body(inner, values) for name, inner in template.items() if present(inner)}
    if isinstance(template, list):
        return [_body(inner, values) for inner in template if present(inner)]
    if not isinstance(template, str):
        return template
    whole = re.fullmatch(PLACEHOLDER, template)
    return values[whole[1]] if whole else _filled(template, values)


def _form(fields: Json) -> str:
    pairs = [
        (name, _text(each))
        for name, value in fields.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    _require_room(sum(len(name) for name, _ in pairs))
    return urlencode(pairs, quote_via=quote)
