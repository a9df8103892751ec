"""What every type of content has in common: a definition, kept as an outline and a body."""

from typing import Any, ClassVar, Self

from pydantic_core import to_json

from apistash.models.base import Input
from apistash.models.fields import Description, Name
from apistash.models.formats import added_fields
from apistash.models.records.core import TextRef

Json = dict[str, Any]


class Definition(Input):
    """One version's content.

    The outline is what a list or `bootstrap` needs. The body is read only on demand.
    """

    body_fields: ClassVar[frozenset[str]] = frozenset()

    description: Description = ""

    def split(self) -> tuple[Json, Json]:
        outline = self.as_json()
        in_body = sorted(self.body_fields & outline.keys())
        return outline, {name: outline.pop(name) for name in in_body}

    @classmethod
    def join(cls, outline: Json, body: Json) -> Self:
        return cls.model_validate(outline | body)

    def texts(self) -> tuple[bytes, bytes]:
        """The outline and the body as they are stored. Equal texts mean equal content."""
        outline, body = self.split()
        return to_json(outline), to_json(body)

    def digest(self) -> str:
        """Equals `Head.digest` while this definition is active."""
        return "".join(TextRef.of(text).digest for text in self.texts())

    def as_json(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)

    def as_request(self) -> Json:
        """Like `as_json`, but with every `added` field, since one that is left out is kept."""
        defaults = {
            name: type(self).model_fields[name].default for name in added_fields(type(self))
        }
        return defaults | self.as_json()

    def left_out(self) -> list[str]:
        """The `added` fields that its sender did not give, perhaps for not knowing them."""
        return [name for name in added_fields(type(self)) if name not in self.model_fields_set]

    def weights(self) -> dict[str, int]:
        """What it takes of its space's own limits while it is active."""
        return {}

    def file_sizes(self) -> dict[str, int]:
        """The size of each file that is stored beside it, by SHA-256."""
        return {}

    def named(self, name: str) -> Self:
        """The definition with any defaults that come from its name."""
        return self

    @classmethod
    def check_name(cls, name: str) -> None:
        """Refuses a name that this type of content cannot have."""
        _Named.parse({"name": name})


class _Named(Input):
    name: Name
