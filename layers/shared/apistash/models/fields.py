"""The kinds of value that fields hold: names, bounded text, lists and times."""

import re
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple, get_args

from pydantic import AfterValidator, BeforeValidator, Field, GetCoreSchemaHandler, JsonValue
from pydantic_core import CoreSchema, core_schema, to_json

from apistash.models import NAME
from apistash.models.base import invalid, over_limit
from apistash.models.kinds import KINDS, ContentType

CONTENT_TYPES: tuple[ContentType, ...] = get_args(ContentType)
NOUNS: dict[ContentType, str] = {kind.type: kind.noun for kind in KINDS.values()}

SLUG = r"[a-z0-9][a-z0-9_-]{0,63}"
EMAIL = r"[^@\s\x00-\x1f\x7f-\x9f]+@[^@\s\x00-\x1f\x7f-\x9f]+"
PROPOSAL_ID = r"[0-9a-f]{8}-[1-9][0-9]{0,8}"
MAX_TEXT_BYTES = 384 * 1024
MAX_PATH_BYTES = 512
# Their headers must fit one snapshot.
MAX_BOUND_TEAMS = 50
MAX_FRONT_MATTER_BYTES = 64 * 1024


class Matching(NamedTuple):
    """Marks a string that matches a pattern in full. `rule` says the same in words."""

    pattern: str
    rule: str

    def _check(self, value: str) -> str:
        if not re.fullmatch(self.pattern, value):
            raise invalid(f"must be {self.rule}")
        return value

    def __get_pydantic_core_schema__(self, source: Any, inner: GetCoreSchemaHandler) -> CoreSchema:
        schema = inner(source)
        advertised = {"pydantic_js_updates": {"pattern": f"^(?:{self.pattern})$"}}
        return core_schema.no_info_after_validator_function(
            self._check, schema, metadata=advertised
        )


def size_of(text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise invalid("must be valid Unicode, with no lone surrogate") from None


def characters(most: int) -> AfterValidator:
    def check(value: str) -> str:
        if len(value) > most:
            raise over_limit(f"{most:,} characters")
        size_of(value)
        return value

    return AfterValidator(check)


def entries(most: int) -> BeforeValidator:
    """Bounds a list before its entries are looked at, so that a huge one is refused quickly."""

    def check(value: object) -> object:
        if isinstance(value, list) and len(value) > most:
            raise over_limit(f"{most:,} entries")
        return value

    return BeforeValidator(check)


def require_distinct(values: Iterable[Hashable], field: str = "") -> None:
    seen: dict[Hashable, int] = {}
    for index, value in enumerate(values):
        if seen.setdefault(value, index) != index:
            place = (index, field) if field else (index,)
            raise invalid(f"is a duplicate of entry [{seen[value]}]", *place)


def _distinct(values: list[Any]) -> list[Any]:
    require_distinct(values)
    return values


def distinct_by(*fields: str) -> AfterValidator:
    def check(values: list[Any]) -> list[Any]:
        require_distinct((tuple(getattr(v, f) for f in fields) for v in values), fields[-1])
        return values

    return AfterValidator(check)


def _text(value: str) -> str:
    if size_of(value) > MAX_TEXT_BYTES:
        raise over_limit("384 KiB of UTF-8")
    return value


def _front_matter(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(to_json(value)) > MAX_FRONT_MATTER_BYTES:
        raise over_limit("64 KiB")
    return value


def _not_blank(value: str) -> str:
    if not value.strip():
        raise invalid("must not be blank")
    return value


def _not_me(value: str) -> str:
    if value == "me":
        raise invalid("must not be 'me', which names a member's private space")
    return value


def _email(value: str) -> str:
    if size_of(value := value.lower()) > 254 or not re.fullmatch(EMAIL, value):
        raise invalid("must be an e-mail address")
    return value


def _space(value: str) -> str:
    if value.startswith("user:"):
        return "user:" + _email(value.removeprefix("user:"))
    if not re.fullmatch(f"organization|personal|team:{SLUG}", value):
        raise invalid("must be organization, team:NAME or user:EMAIL")
    return value


def is_path(value: str) -> bool:
    return (
        len(value.encode(errors="replace")) <= MAX_PATH_BYTES
        and not re.search(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]", value)
        and not {"", ".", ".."} & set(value.split("/"))
    )


def _path(value: str) -> str:
    if not is_path(value):
        raise invalid(
            f"must be a path like 'guides/Release steps.md': at most {MAX_PATH_BYTES} bytes, "
            "with no empty, '.' or '..' part, backslash or control character"
        )
    return value


def _moment(value: object) -> datetime:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise invalid("must be a date with a time and a zone, such as 2030-01-31T17:00:00Z")


_NAME_RULE = "1 to 128 of a-z, 0-9, '.', '_' and '-', starting with a letter or digit"
_SLUG_RULE = "1 to 64 of a-z, 0-9, '_' and '-', starting with a letter or digit"

DISTINCT = AfterValidator(_distinct)
NOT_BLANK = AfterValidator(_not_blank)

Name = Annotated[str, Matching(NAME, _NAME_RULE)]
QualifiedName = Annotated[
    str, Matching(f"(?:{SLUG}/)?{NAME}", f"name, me/name or TEAM/name, the name being {_NAME_RULE}")
]
Slug = Annotated[str, Matching(SLUG, _SLUG_RULE)]
TeamName = Annotated[Slug, AfterValidator(_not_me)]
Email = Annotated[str, AfterValidator(_email)]
SpaceLabel = Annotated[str, AfterValidator(_space)]
ResourcePath = Annotated[str, AfterValidator(_path)]
KeyHash = Annotated[str, Matching("[0-9a-f]{64}", "the key's SHA-256 in lower-case hex")]
Text = Annotated[str, AfterValidator(_text)]
FrontMatter = Annotated[dict[str, JsonValue], AfterValidator(_front_matter)]
Sha256 = Annotated[str, Matching("[0-9a-f]{64}", "a SHA-256 in lower-case hex")]
Description = Annotated[str, characters(4096)]
ListBudget = Annotated[int, Field(ge=0, le=100_000_000)]
OfflineHours = Annotated[int, Field(ge=0, le=24 * 366)]
Note = Annotated[str, characters(500)]
Reason = Annotated[Note, NOT_BLANK]
ProposalId = Annotated[str, Matching(PROPOSAL_ID, "a proposal's ID, such as 3fa94c1e-1")]
Cursor = Annotated[str, Field(max_length=2048)]
VersionNumber = Annotated[int, Field(ge=1, le=999_999_999)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
