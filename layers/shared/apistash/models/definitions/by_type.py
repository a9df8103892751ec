"""The definition of each type of content. Importing this loads them all."""

from apistash.models.definitions.base import Definition
from apistash.models.kinds import KINDS, ContentType

DEFINITIONS: dict[ContentType, type[Definition]] = {
    kind.type: kind.definition for kind in KINDS.values()
}
