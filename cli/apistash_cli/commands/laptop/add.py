"""`apistash add` and `apistash remove`: what a project, or a person, asks for."""

import difflib
from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.models.patterns import MOST_PATTERNS, Patterns, is_wild
from apistash_cli.commands.laptop.sync import DirOption
from apistash_cli.commands.laptop.syncing import hooked_clients, say_synced, synced
from apistash_cli.commands.options import JsonOption, YesOption, listed
from apistash_cli.laptop import project as projects
from apistash_cli.laptop import wishes
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import asking
from apistash_cli.laptop.sync.manifest import Manifest
from apistash_cli.laptop.wishes import Shelf
from apistash_cli.system import output, project_file
from apistash_cli.system.failure import Failure

_NAMES = "A name from `search`, such as payments/gradle, or a pattern such as 'skills:payments/*'."
OwnOption = Annotated[
    bool, typer.Option("--user", help="Change your own list, which all your projects follow.")
]


def add(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help=_NAMES)] = None,
    user: OwnOption = False,
    folder: DirOption = Path(),
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add items to this project's .apistash.json, for everybody who works in it, and sync.

    If an item can run code, you are asked first. With no NAME, you are asked about those that
    the project or your own list has already.
    """
    patterns, project = _checked(names), _project(folder, user)
    shelf, home = Shelf.of(project), projects.at(None)
    if unmet := asking.unmet(shelf.manifest, patterns):
        raise Failure(f"{_unavailable(unmet[0], shelf.manifest)} Nothing was changed.")
    own = list(shelf.manifest.asking.use)
    if patterns:
        for_person, for_project = (patterns, []) if user else ([], patterns)
    else:
        for_person, for_project = own, [] if user else _asked_by(project)
    personal, here = shelf.to_agree(for_person, home), shelf.to_agree(for_project, project)
    _ask(runs := personal | here, yes)
    if user or not project.root:
        use, new = shelf.change_own_list(add=for_person), patterns
    else:
        # What the project has by its role or by a pattern needs no entry of its own.
        had = asking.chosen(shelf.manifest, _asked_by(project))
        new = [p for p in patterns if is_wild(p) or asking.chosen(shelf.manifest, [p]) - had]
        use = wishes.change_use(project.root, add=new)
    shelf.agree(personal, home)
    shelf.agree(here, project)
    told = f"Added {', '.join(new)} to {_list_of(project, user)}."
    if patterns and not new:
        told = f"This project asks for {', '.join(patterns)} already."
    elif not patterns:
        told = "You have agreed." if runs else "There is nothing to agree to."
    ids = [item.id for item in shelf.chosen([*for_person, *for_project])]
    _sync_and_tell(folder, {"use": use, "items": ids}, told, as_json)


def _ask(runs: dict[str, list[str]], yes: bool) -> None:
    for id, parts in runs.items():
        output.note(f"{id} can run on this laptop:", "yellow")
        output.note("\n".join(f"  {part}" for part in parts), "")
    if runs:
        output.confirm("Let it run?" if len(runs) == 1 else "Let them run?", yes)


def remove(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME", help="The name or pattern, as it was added.")
    ],
    user: OwnOption = False,
    folder: DirOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Take items out of this project's .apistash.json, and sync."""
    patterns, project = _checked(names), _project(folder, user)
    shelf = Shelf.of(project) if user else None
    had = list(shelf.manifest.asking.use if shelf else project.use)
    # `remove web/pdf` also takes out skills:web/pdf, as the Library adds it.
    gone = [each for each in had if each in patterns or each.partition(":")[2] in patterns]
    for pattern in patterns:
        if not any(pattern in (each, each.partition(":")[2]) for each in gone):
            has = ", ".join(had) or "nothing"
            output.warn(f"{pattern} is not in {_list_of(project, user)}, which has {has}.")
    if shelf:
        use = shelf.change_own_list(remove=gone)
    else:
        use = wishes.change_use(project.root or folder, remove=gone)
    told = f"Removed {', '.join(gone) or 'nothing'} from {_list_of(project, user)}."
    _sync_and_tell(folder, {"use": use, "removed": gone}, told, as_json)
    named = Patterns(each for each in patterns if not is_wild(each))
    for id, why in sorted(wishes.why_given(_project(folder, user), use if user else None).items()):
        if named.matching(*id.split(":", 1)):
            output.warn(f"You still get {id} here, since {why}.")


def _checked(names: list[str] | None) -> list[str]:
    patterns = listed(names) or []
    project_file.check_patterns(patterns)
    if len(patterns) > MOST_PATTERNS:
        raise Failure(f"That is over the limit of {MOST_PATTERNS} names. Use a pattern.")
    return patterns


def _project(folder: Path, user: bool) -> Project:
    found = projects.find(folder)
    if not user and not (found and found.root):
        raise Failure(
            f"This project has no {project_file.NAME}. Run `apistash connect` in it, or pass "
            "--user to change your own list."
        )
    return found or projects.at(None)


def _asked_by(project: Project) -> list[str]:
    return [*project.use, *([f"agents:{project.role}"] if project.role else [])]


def _unavailable(pattern: str, manifest: Manifest) -> str:
    names = sorted({item.name for item in manifest.items})
    near = [name for name in names if name.endswith(f"/{pattern}")]
    near = near or difflib.get_close_matches(pattern, names, n=3, cutoff=0.75)
    hint = f"Did you mean {' or '.join(near[:3])}?" if near else "Try `apistash search WORDS`."
    return f"{pattern} is not available to you. {hint}"


def _list_of(project: Project, user: bool) -> str:
    return "your own list" if user else str(projects.settings_path(project.root))


def _sync_and_tell(folder: Path, result: Json, told: str, as_json: bool) -> None:
    project = projects.find(folder)
    reports = [synced(project, name, folder) for name in hooked_clients(project)] if project else []
    if as_json:
        return output.print_json(result | {"clients": reports})
    output.say(told)
    for report in reports:
        say_synced(report)
    return None
