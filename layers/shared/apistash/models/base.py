"""The base models, and how their failures become messages that name the field and the fix."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from apistash.models.errors import Fault, Place, Refusal


class Model(BaseModel):
    # Deferred, so that a cold start builds only the models that its route uses.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def as_bytes(self) -> bytes:
        """Compact JSON."""
        return self.__pydantic_serializer__.to_json(self)


class Result(Model):
    """What a tool returns. Its schema marks every field that is always there as required."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Input(Model):
    """What a caller sends: no coercion, no unknown field, and no null that means nothing."""

    model_config = ConfigDict(strict=True, extra="forbid")
    nullable: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _check_fields(cls, given: Any) -> Any:
        if isinstance(given, dict):
            fields = [field.alias or name for name, field in cls.__pydantic_fields__.items()]
            # Stopping at the first keeps a body of a million bad fields quick to refuse.
            for name, value in given.items():
                if name not in fields:
                    raise invalid(f"unknown field; the fields are {', '.join(fields)}", name)
                if value is None and name not in cls.nullable:
                    raise invalid("must not be null; give a value or leave it out", name)
        return given

    @classmethod
    def parse(cls, given: object) -> Self:
        if isinstance(given, Refusal):  # stands for a body that could not be read
            raise given
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            errors = error.errors(include_input=False, include_url=False)
            too_large = all(each["type"] == "limit" for each in errors)
            faults = [Fault(place_of(each), cause_of(each)) for each in errors[:5]]
            raise Refusal.of(faults, "limit_exceeded" if too_large else "invalid_params") from None

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named fields that the caller sent."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


def invalid(cause: str, *place: str | int) -> PydanticCustomError:
    return PydanticCustomError("invalid", "{cause}", {"place": place, "cause": cause})


def over_limit(limit: str, *place: str | int) -> PydanticCustomError:
    return PydanticCustomError(
        "limit", "over the limit of {limit}", {"place": place, "limit": limit}
    )


def place_of(error: ErrorDetails) -> Place:
    return (*error["loc"], *error.get("ctx", {}).get("place", ()))


_CAUSES = {
    "missing": "is required",
    "model_type": "must be an object of named fields",
    "dict_type": "must be an object of named fields",
    "list_type": "must be a list",
    "string_type": "must be a string",
    "bool_type": "must be true or false",
    "int_type": "must be a whole number",
    "string_unicode": "must be valid Unicode",
}


def cause_of(error: ErrorDetails) -> str:
    return _CAUSES.get(error["type"]) or error["msg"].replace("Input should", "must", 1)
