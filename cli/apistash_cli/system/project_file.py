"""Finds a project's `.apistash.json` from any folder in it, and checks what it holds."""

import json
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash.models.patterns import LONGEST_PATTERN, MOST_PATTERNS
from apistash_cli.system.disk import read_bytes
from apistash_cli.system.failure import Failure

NAME = ".apistash.json"
MAX_BYTES = 64 * 1024
# It is shown in commands for a person to paste, so it holds nothing that a shell would act on.
ADDRESS = r"https?://[A-Za-z0-9._:/\[\]-]{1,200}/o/[a-z0-9][a-z0-9_-]{0,63}"
# A setting that this release does not know is passed over, unless it is a slip for one of these.
_CHOOSING = {"role", "use", "only"}


class Checkout(NamedTuple):
    """A git working tree."""

    top: Path
    # The repository's own folder, which all its worktrees share.
    shared: Path

    @property
    def main(self) -> Path:
        """The repository's main working tree. A bare repository has none, and stands for it."""
        return self.shared.parent if self.shared.name == ".git" else self.shared


def checkout_of(start: Path) -> Checkout | None:
    """The working tree that a folder is in. It reads git's files, since running git is slow."""
    top = next(filter(is_checkout_top, (start, *start.parents)), None)
    if top is None:
        return None
    if (git := top / ".git").is_dir():
        return Checkout(top, git)
    own = top / _line_of(git).removeprefix("gitdir: ")
    return Checkout(top, (own / _line_of(own / "commondir")).resolve())


def is_checkout_top(folder: Path) -> bool:
    """Whether a folder's `.git` makes it a working tree.

    Its name alone does not: a sandbox leaves an empty `.git` in each folder that it may write to.
    """
    git = folder / ".git"
    try:
        if not git.is_dir():
            return git.is_file() and _line_of(git).startswith("gitdir: ")
        has_head = (git / "HEAD").lstat().st_size > 0
        return has_head and (git / "objects").is_dir() and (git / "refs").is_dir()
    except OSError:
        return False


def _line_of(path: Path) -> str:
    try:
        return read_bytes(path, MAX_BYTES).decode(errors="surrogateescape").strip()
    except OSError:
        return ""


def locate(start: Path) -> tuple[Path, Path] | None:
    """The nearest connected folder at or above this one, within its repository, and its file.

    A worktree has only what is committed, so there the main working tree's file counts too.
    """
    checkout = checkout_of(start := start.resolve())
    for folder in (start, *start.parents):
        if (file := folder / NAME).is_file():
            return folder, file
        if checkout and checkout.main != checkout.top:
            file = checkout.main / folder.relative_to(checkout.top) / NAME
            if file.is_file():
                return folder, file
        if checkout and folder == checkout.top:
            break
    return None


def read(path: Path) -> Json:
    """Returns the file's settings, which are empty if it is missing."""
    if not path.is_file():
        return {}
    try:
        settings = json.loads(read_bytes(path, MAX_BYTES), object_pairs_hook=partial(_object, path))
    except json.JSONDecodeError as error:
        raise Failure(f"{path} is not valid JSON: {_fault(error)}.") from None
    except (ValueError, RecursionError):
        raise Failure(f"{path} is not valid JSON.") from None
    if not _is_well_formed(settings):
        raise Failure(
            f"{path} must hold an object with a `role` (text), `use` and `only` (lists of text) "
            "and `clients` (an object for each)."
        )
    for name in settings.keys() - _CHOOSING:
        if (meant := name.strip().lower().removesuffix("s")) in _CHOOSING:
            raise Failure(f"{path} has `{name}`, which would do nothing. Call it `{meant}`.")
    if len(settings.get("use", ())) > MOST_PATTERNS:
        raise Failure(f"The `use` in {path} is over the limit of {MOST_PATTERNS} entries.")
    if "address" in settings and not re.fullmatch(ADDRESS, str(settings["address"])):
        raise Failure(f"The `address` in {path} must look like https://HOST/o/ACCOUNT.")
    return dict(settings)


def _object(path: Path, members: list[tuple[str, object]]) -> Json:
    found: Json = {}
    for name, value in members:
        if name in found:
            raise Failure(f"{path} has {json.dumps(name)} twice. Make them one.")
        found[name] = value
    return found


def _fault(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "it is empty"
    if rest.startswith(("//", "/*", "#")):
        return f"line {error.lineno} has a comment"
    # Python 3.13 points at such a comma, and earlier ones at the bracket after it.
    if re.match(r",\s*[\]}]", rest) or (before.endswith(",") and rest.startswith(("]", "}"))):
        return f"a comma stands before a closing bracket, near line {error.lineno}"
    return f"see line {error.lineno}, column {error.colno}"


def address_at(start: Path) -> str:
    """The address of the account that a folder's project belongs to, or nothing."""
    found = locate(start)
    return str(read(found[1]).get("address", "")) if found else ""


def _is_well_formed(settings: object) -> bool:
    if not isinstance(settings, dict):
        return False
    use, only = settings.get("use", []), settings.get("only", [])
    clients = settings.get("clients", {})
    if not (isinstance(use, list) and isinstance(only, list) and isinstance(clients, dict)):
        return False
    if not all(isinstance(each, dict) for each in clients.values()):
        return False
    variables = [each.get("key_variable", "") for each in clients.values()]
    texts = (settings.get("role", ""), *use, *only, *variables)
    return all(map(_is_short_line, texts))


def check_patterns(patterns: list[str]) -> None:
    """Refuses a name or a pattern that the file could not hold."""
    if not all(map(_is_short_line, patterns)):
        raise Failure(f"A name or pattern is one line of up to {LONGEST_PATTERN} characters.")


def _is_short_line(text: object) -> bool:
    return isinstance(text, str) and text.isprintable() and len(text) <= LONGEST_PATTERN
