"""Where in somebody else's git repository a version came from."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from apistash.models.base import Input, invalid
from apistash.models.fields import Matching, characters, is_path

# Neither can start with a dash, so git never takes one for an option. ext:: would run a command.
ADDRESS = r"(?!(?i:ext|fd)::|.*(?:://|@)-)[A-Za-z0-9_][^\x00-\x20\x7f]{2,500}"
REF = r"(?!.*\.\.)[A-Za-z0-9_][\w./@+-]{0,200}"
COMMIT = r"[0-9a-f]{40}|[0-9a-f]{64}"
# Some hosts make passwords with a slash in them. Digits up to a slash are a port.
_LOGIN = r"[^/]*|[^/:\[]*:(?!\d*/)[^/]*/[^@]*"


def without_credentials(address: str) -> str:
    """Over HTTP even a user's name can be a token. Over SSH it says only whom to log in as."""
    if not (found := re.fullmatch(rf"(?s)(.*?://)(?:({_LOGIN})@)?([^?#]*).*", address)):
        return address
    scheme, user, rest = found.groups()
    kept = "" if not user or re.search("(?i)http|ftp", scheme) else f"{user.partition(':')[0]}@"
    return f"{scheme}{kept}{rest}"


def _no_credentials(address: str) -> str:
    if without_credentials(address) != address:
        raise invalid("must hold no user, password or query")
    return address


def _inside(path: str) -> str:
    if path and not is_path(path):
        raise invalid("must be a path inside the repository, such as skills/pdf")
    return path


class Upstream(Input):
    repository: Annotated[str, Matching(ADDRESS, "a git address"), AfterValidator(_no_credentials)]
    ref: Annotated[str, Matching(f"|{REF}", "a branch, a tag or a commit")] = Field(
        default="", description="What is followed. Empty for the default branch."
    )
    path: Annotated[str, AfterValidator(_inside)] = ""
    commit: Annotated[str, Matching(COMMIT, "a commit's whole hash")]
    license: Annotated[str, characters(200)] = Field(default="", description="Empty if unknown.")
    digest: Annotated[str, Matching("[0-9a-f]{64}", "a definition's digest")] = Field(
        description="That of the item as the commit has it, before any change made here."
    )
    split: bool = Field(default=False, description="It was read as with `push --split`.")

    def is_same_source(self, other: "Upstream | None") -> bool:
        place = self.repository, self.ref, self.path
        return other is not None and place == (other.repository, other.ref, other.path)

    def is_news_to(self, stored: "Upstream | None") -> bool:
        """A commit that changed nothing in the item is not worth a version."""
        return stored is None or not self.is_same_source(stored) or self.digest != stored.digest

    def caveats(self, digest: str, was: "Upstream | None") -> list[str]:
        """For the reviewer of a version that has this digest, and whose base came from `was`."""
        said = []
        if digest != self.digest:
            said.append("It differs from what that commit has.")
        if self != was:
            said.append("Its author names that commit, and the server has not fetched it.")
        if was and not self.is_same_source(was):
            source = " ".join(filter(None, (was.repository, was.ref, was.path)))
            said.append(f"Publishing it stops following {source}.")
        return said
