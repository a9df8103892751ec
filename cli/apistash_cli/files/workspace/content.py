"""A workspace file's content as desired items, each matched with the item that it stands for."""

from functools import partial

from apistash import Json
from apistash.models.kinds import KINDS
from apistash_cli.files.desired import Desired
from apistash_cli.files.match import Matcher
from apistash_cli.files.state import State
from apistash_cli.files.workspace import history
from apistash_cli.files.workspace.reader import WorkspaceFile

# An entry's type, and its place among the file's entries of that type.
At = tuple[str, int]


def desired_in(
    file: WorkspaceFile, now: State, *, prune: bool = False, reclaim: bool = False
) -> dict[At, Desired]:
    """The file's items, each matched with a stored one if there is one.

    The account's file leaves out what a space's own file lists, unless `reclaim` is set.
    """
    workspace, items = file.workspace, dict[At, Desired]()
    for type in KINDS:
        for index, spec in enumerate(workspace.content(type)):
            pointed = file.pointed.get((type, index))
            space, source = workspace.label_of(spec.space), pointed.source if pointed else None
            item = Desired(type, space, spec.name, spec.definition(), source, spec.exposed)
            item.sharing, item.workspace = spec.sharing(), file.path
            item.read_history = partial(history.in_git, file)
            if workspace.space or reclaim or not now.items.get(item.key, {}).get("in_space_file"):
                items[type, index] = item
    matcher = Matcher.of(now, list(items.values()))
    matcher.by_name()
    # What is left may have been renamed, but only if this file listed it before.
    matcher.free = {key: old for key, old in matcher.free.items() if old[workspace.owner_flag]}
    matcher.by(lambda item: item.name, lambda old: old["source_name"])
    matcher.by_file()
    if prune:
        # Each checkout of a repository can have a folder of another name.
        matcher.by(lambda item: _below(item.origin), lambda old: _below(old["source"]))

    def is_gone(item: Desired, old: Json) -> bool:
        return prune or item.has_moved_from(old["source"])

    matcher.by_digest(is_gone)
    matcher.by_likeness(is_gone)
    return items


def _below(origin: str) -> str:
    return origin.partition("/")[2]
