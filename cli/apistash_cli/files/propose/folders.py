"""A folder with some of its files changed."""

from collections.abc import Mapping
from contextlib import suppress

from apistash.models.definitions.folder import Folder, FolderFile
from apistash.models.definitions.plugin import Plugin, description_in
from apistash.models.definitions.skill import MAIN_FILE, Skill
from apistash.models.plugin.manifest import BadPlugin, json_in
from apistash_cli.files.read import front_matter
from apistash_cli.system.failure import Failure


def with_files(
    folder: Folder, changed: Mapping[str, FolderFile | None], main: tuple[bytes, bytes] | None
) -> Folder:
    """Replaces files in a folder, where None removes one.

    If the main file changed, `main` has its bytes before and after, and its settings follow.
    """
    files = {file.path: file for file in folder.files} | dict(changed)
    fields = folder.as_json() | {"files": list(filter(None, files.values()))}
    if main and isinstance(folder, Skill):
        old, new = (_settings(content) for content in main)
        if old.get("name") != new.get("name"):
            raise Failure(f"a proposal cannot change the name in {MAIN_FILE}")
        kept = {k: v for k, v in folder.front_matter.items() if k in new or k not in old}
        fields["front_matter"] = kept | {k: v for k, v in new.items() if old.get(k) != v}
        fields.pop("description", None)  # it follows from the settings
    if main and isinstance(folder, Plugin):
        with suppress(BadPlugin, AttributeError):  # the server says what is wrong with it
            old, new = (json_in(folder.main_path, content) for content in main)
            if old.get("name") != new.get("name"):
                raise Failure(f"a proposal cannot change the name in {folder.main_path}")
            fields["description"] = description_in(new)
    return folder.parse(fields)


def _settings(content: bytes) -> dict[str, object]:
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return front_matter.read(text)[0]
