"""Reads cases: from a file that is named, or from the `evals` folder of a Skill."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from apistash.models.definitions.folder import MAX_FILE_BYTES, MAX_FILES, MAX_FOLDER_BYTES
from apistash.models.errors import Place
from apistash.models.evaluation import MAX_CASES
from apistash_cli.clients.formats import File
from apistash_cli.evals.cases import Case, CasesFile, Check
from apistash_cli.evals.skill_creator import Evals, Queries
from apistash_cli.evals.subject import CASES_FOLDER, Version
from apistash_cli.files.read.location import is_clutter
from apistash_cli.files.walk import link_refused, walk
from apistash_cli.system.disk import read_bytes, read_text, text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text import data_file

# Gives the file at a path, or all those in that folder, by their paths. Nothing if it is missing.
Fetch = Callable[[str], Mapping[str, File]]

_OWN = re.compile(rf"{CASES_FOLDER}/(evals\.json|cases\.ya?ml)")
_OWN_QUERIES = re.compile(rf"{CASES_FOLDER}/[\w.-]*(trigger|queries|eval[_-]set)[\w.-]*\.json")
_MOST_PROBLEMS = 10


class Cases(NamedTuple):
    cases: list[Case]
    # For a reviewer, so it holds no path of this machine.
    source: str
    warnings: list[str]


def from_file(path: Path, item: str) -> Cases:
    """Reads a file of cases. `item` is the name that its trigger queries look for."""
    folders = [path.resolve().parent]
    if folders[0].name == CASES_FOLDER:  # skill-creator's paths start at the skill's own folder
        folders.insert(0, folders[0].parent)
    fetch = cache(partial(_from_disk, folders))
    return _each_once(_parsed(path, read_text(path, MAX_FILE_BYTES), fetch, item), path.name)


def from_folder(version: Version, with_queries: bool) -> Cases | None:
    """A Skill's own cases. Its trigger queries are taken if it has no others, or if asked for."""
    paths = list(filter(_OWN.fullmatch, version.files))
    if with_queries or not paths:
        paths += filter(_OWN_QUERIES.fullmatch, version.files)

    def fetch(wanted: str) -> Mapping[str, File]:
        for top in ("", f"{CASES_FOLDER}/"):
            inside = (p for p in version.files if f"{p}/".startswith(f"{top}{wanted}/"))
            if found := {path.removeprefix(top): version.files[path] for path in inside}:
                return found
        return {}

    cases = []
    for path in paths:
        text = text_of(version.files[path].content or b"", Path(path))
        cases += _parsed(Path(path), text, fetch, version.name)
    return _each_once(cases, f"{', '.join(paths)} of {version.label}") if paths else None


def _parsed(path: Path, text: str, fetch: Fetch, item: str) -> list[Case]:
    tree, problems = data_file.parse(path, text), list[data_file.Problem]()

    def files(given: Mapping[str, str | None], *place: str | int) -> dict[str, File]:
        found = dict[str, File]()
        for name, content in given.items():
            new = fetch(name) if content is None else {name: File.of(content)}
            if not new:
                problems.append(((*place, "files"), f"{name} is not there, beside the cases"))
            found |= new
        folders = {str(each) for name in found for each in map(Path.as_posix, Path(name).parents)}
        problems.extend(
            ((*place, "files"), f"{name} is both a file and a folder")
            for name in found.keys() & folders
        )
        return found

    try:
        cases = list(_cases_in(tree.data, files, item))
    except ValidationError as error:
        problems = [(_as_typed(at, tree.data), why) for at, why in data_file.problems_in(error)]
    if problems:
        told = (data_file.told(path, tree, each) for each in problems[:_MOST_PROBLEMS])
        raise Failure("\n".join(told))
    return cases


def _cases_in(data: Any, files: Callable[..., dict[str, File]], item: str) -> Iterator[Case]:
    form = _form_of(data)
    data = {form: data} if isinstance(data, list) else data or {}
    if form == "queries":
        for query in Queries.model_validate(data).queries:
            yield Case(_name_for(query.query), query.query, (query.check(item),))
    elif form == "evals":
        for index, each in enumerate(Evals.model_validate(data).evals):
            inputs = files(each.files or {}, form, index)
            # skill-creator tells the model of them too.
            prompt = each.prompt + (f"\n\nInput files: {', '.join(inputs)}" if inputs else "")
            yield Case(each.name or _name_for(each.prompt), prompt, tuple(each.checks()), inputs)
    else:
        for index, spec in enumerate(CasesFile.model_validate(data).cases):
            yield Case(
                spec.name or _name_for(spec.prompt),
                spec.prompt,
                tuple(check for each in spec.checks for check in each.as_checks()),
                files(spec.files, form, index),
                spec.arguments,
                tuple(spec.may_run),
            )


def _form_of(data: object) -> str:
    """The key of the file's list. A file that is a bare list is known by its first entry."""
    if isinstance(data, dict):
        return next((key for key in ("evals", "queries") if key in data), "cases")
    first = data[0] if isinstance(data, list) and data and isinstance(data[0], dict) else {}
    if first.keys() & {"expectations", "assertions", "expected_output"}:
        return "evals"
    return "queries" if "query" in first else "cases"


def _as_typed(place: Place, data: object) -> Place:
    steps = tuple(step for step in place if step != "[key]")
    return steps[1:] if isinstance(data, list) else steps


def _name_for(prompt: str) -> str:
    line = " ".join(prompt.split())
    return line if len(line) <= 60 else f"{line[:60].rpartition(' ')[0] or line[:10]}…"


def _each_once(cases: list[Case], source: str) -> Cases:
    """Joins the cases that ask the same, since to count both would make a verdict too sure."""
    by_task: dict[str, Case] = {}
    for case in cases:
        first = by_task.setdefault(case.task_id, case)
        checks: tuple[Check, ...] = tuple(dict.fromkeys(first.checks + case.checks))
        may_run = tuple(dict.fromkeys(first.may_run + case.may_run))
        by_task[case.task_id] = first._replace(checks=checks, may_run=may_run)
    if len(by_task) > MAX_CASES:
        raise Failure(f"{source}: over the limit of {MAX_CASES:,} cases")
    same = "Some cases have the same prompt and files, so {:,} count as {:,}. See --repeats."
    warnings = [same.format(len(cases), len(by_task))] if len(by_task) < len(cases) else []
    return Cases(list(by_task.values()), source, warnings)


def _from_disk(folders: list[Path], wanted: str) -> Mapping[str, File]:
    if not (top := next((each for each in folders if (each / wanted).exists()), None)):
        return {}
    # A link among a stranger's cases could lead to a private file.
    if not (top / wanted).resolve().is_relative_to(top):
        raise link_refused(top / wanted, top / wanted)
    walked = walk(top / wanted, is_clutter, sources_only=False)
    if walked.links:
        raise link_refused(walked.links[0], walked.links[0])
    paths = walked.files
    if len(paths) > MAX_FILES or sum(each.stat().st_size for each in paths) > MAX_FOLDER_BYTES:
        limit = f"{MAX_FILES} files or {MAX_FOLDER_BYTES // 2**20} MiB"
        raise Failure(f"{top / wanted}: over the limit of {limit}")
    return {path.relative_to(top).as_posix(): _file_at(path) for path in paths}


def _file_at(path: Path) -> File:
    content = read_bytes(path, MAX_FOLDER_BYTES)
    return File(hashlib.sha256(content).hexdigest(), content, bool(path.stat().st_mode & 0o100))
