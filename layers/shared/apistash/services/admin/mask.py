"""Hides internal IDs from members.

An index's digest is a sum of hashes that cover each item's ID. An author who knew the IDs could
choose texts that leave the sum unchanged, and so keep a stale list in the caches.
"""

import hashlib
from typing import Any, TypeVar, cast

from apistash.models.base import Model

T = TypeVar("T")

_ID_FIELDS = ("id", "subject")


def masked(id: str) -> str:
    """A stand-in for an ID. It is as unique as the ID, so a form can still name what it opened."""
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
