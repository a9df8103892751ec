"""A folder's name is written in its main file, so another name takes another version."""

from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Read
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.skill import Skill
from apistash.models.definitions.skill_draft import Draft


def renamed(definition: Definition, name: str, read: Read) -> tuple[Definition, list[bytes]]:
    """The definition as it must be under a name, and any file that this changes."""
    if isinstance(definition, Plugin):
        return definition.with_name(read(definition.main_file), name)
    if isinstance(definition, Skill) and definition.front_matter["name"] != name:
        draft = Draft(definition, []).with_main_file(read(definition.main_file), name=name)
        return draft.skill, draft.contents
    return definition, []
