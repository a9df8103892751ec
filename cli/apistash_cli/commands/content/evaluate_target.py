"""What `apistash eval` is asked to compare, and with which cases."""

import re
from functools import cache
from pathlib import Path

from apistash.models.fields import PROPOSAL_ID
from apistash.models.kinds import KINDS, ContentType
from apistash_cli.commands.options import Account, open_account
from apistash_cli.commands.references import located
from apistash_cli.evals import read, subject
from apistash_cli.evals.read import Cases
from apistash_cli.evals.subject import TYPES, Subject, Version
from apistash_cli.remote.api import Refused
from apistash_cli.system.failure import Failure

_LIKE_A_PATH = re.compile(r"[./~\\].*|.*\.(md|mdc|toml)|.*[/\\]")


def subject_for(target: str, against: str | None, type: str | None, account: str | None) -> Subject:
    """Finds the two sides to compare. The server is asked only for what is not a file."""
    if type and not (known := [each for each in TYPES if type in (each, KINDS[each].word)]):
        raise Failure(f"--type must be one of: {', '.join(TYPES)}.")
    server = cache(lambda: open_account(account))

    def version_of(name: str, type: ContentType | None) -> Version:
        # A folder that merely has an item's name, such as sql, is not meant.
        if (path := Path(name)).is_file() or subject.is_item_folder(path):
            return subject.of_file(path, type)
        if _LIKE_A_PATH.fullmatch(name):
            cause = "holds no Skill or Plugin" if path.is_dir() else "is not there"
            raise Failure(f"{name} {cause}.")
        return _stored(server(), name, [type] if type else TYPES)

    if re.fullmatch(PROPOSAL_ID, target):
        if against:
            raise Failure("A proposal is compared with the live version, so leave --against out.")
        return subject.of_proposal(server().api, server().slug, target)
    after = version_of(target, known[0] if type else None)
    before = version_of(against, after.type) if against else None
    if before and before.label == after.label:
        before, after = before._replace(label=against or ""), after._replace(label=target)
    return Subject(before, after)


def cases_for(compared: Subject, file: Path | None) -> Cases:
    if file:
        return read.from_file(file, compared.versions[0].name)
    # A Skill is never used by a side that lacks it, so there a trigger query would flatter it.
    with_queries = len(compared.versions) == 2
    for version in compared.versions:
        if found := read.from_folder(version, with_queries):
            return found
    raise Failure(f"Pass --cases FILE, since {compared.title} has no cases of its own.")


def _stored(at: Account, name: str, types: list[ContentType]) -> Version:
    found = []
    for type in types:
        try:
            found.append(subject.stored(at.api, at.slug, {"type": type} | located(type, name)))
        except Refused as refused:
            if refused.code != "not_found":
                raise
    if len(found) > 1:
        which = " or ".join(f"--type {each.type}" for each in found)
        raise Failure(f"Several items are called {name}. Pass {which}.")
    if not found:
        raise Failure(f"No file or item is called {name}. Write a team's item as TEAM/NAME.")
    return found[0]
