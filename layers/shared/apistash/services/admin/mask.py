"""Keeps internal IDs from members. An author who knew one could aim at its space's sums."""

import hashlib
from typing import Any, TypeVar, cast

from apistash.models.base import Model

T = TypeVar("T")

_ID_FIELDS = ("id", "subject")


def masked(id: str) -> str:
    """Tells two things apart as their IDs do, so that a form still acts on what was opened."""
    return id and hashlib.sha256(id.encode()).hexdigest()[:20]


def without_ids(value: T) -> T:
    if isinstance(value, list):
        return cast("T", [without_ids(each) for each in value])
    if not isinstance(value, Model) or getattr(value, "id_is_public", False):
        return value
    changes: dict[str, Any] = {
        name: masked(field) if name in _ID_FIELDS and isinstance(field, str) else without_ids(field)
        for name, field in value
    }
    return cast("T", value.but(**changes))
