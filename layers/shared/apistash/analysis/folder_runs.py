"""What an item can run on a laptop, where that is written in its files, and how that changed."""

from apistash.analysis.plugin_runs import plugin_runs
from apistash.analysis.runnable import runnable
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder, Read, files_of
from apistash.models.definitions.plugin import Plugin


def runs_of(definition: Definition, read: Read) -> list[str]:
    """Describes each part that can run. A Plugin's hooks and servers come first."""
    if isinstance(definition, Plugin):
        by_path = {file.path: file for file in definition.files}
        return plugin_runs(definition.as_json()["files"], lambda path: read(by_path[path]))
    text = read(definition.main_file) if isinstance(definition, Folder) else b""
    return runnable(definition.as_json(), text.decode(errors="replace"))


def run_changes(before: Definition, was: list[str], after: Definition, now: list[str]) -> list[str]:
    """Describes what is new, changed and gone. `was` and `now` list what each side can run."""
    old, new, files = set(was), set(now), set(files_of(before))
    edited = {f"the file {file.path}" for file in files_of(after) if file not in files}
    return [
        *(f"New: {each}" for each in now if each not in old),
        *(f"Changed: {each}" for each in now if each in old and each in edited),
        *(f"Gone: {each}" for each in was if each not in new),
    ]
