"""What every type of content has in common: a definition, kept as an outline and a body."""

from typing import ClassVar, Self

from pydantic_core import to_json

from apistash import Json
from apistash.models.base import Input
from apistash.models.fields import Description, Name
from apistash.models.records.core import TextRef


class Definition(Input):
    """One version's content.

    The outline is what a list or `bootstrap` needs. The body is read only on demand.

    A new field must be left out of the JSON while it has its default (`exclude_if`, or None).
    Otherwise every stored digest would change, and an unchanged file would make a new version.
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
