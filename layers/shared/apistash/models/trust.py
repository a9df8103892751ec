"""A Connection's `trust` as administrators write it, and which subjects are too wide to allow."""

import json
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from apistash.models.base import Input, invalid
from apistash.models.fields import Matching
from apistash.models.redirects import is_loopback

# Issuers at which anybody can get a token.
_PUBLIC = (
    "https://token.actions.githubusercontent.com",
    "https://gitlab.com",
    "https://agent.buildkite.com",
    "https://app.terraform.io",
    "https://accounts.google.com",
)
# The claims, and the first words of a subject, that name a repository or whoever owns it.
_ONE_REPOSITORY = ("repo", "repository", "repository_id", "project_path", "project_id")
_REPOSITORY = {
    *_ONE_REPOSITORY,
    *("repository_owner", "repository_owner_id", "namespace_path", "namespace_id"),
}
_OWNER = _REPOSITORY | {"enterprise", "enterprise_id", "organization", "organization_id", "email"}
# A subject's start that says whose it is, such as `repo:acme/` or `system:serviceaccount:`.
_OWNED = re.compile(r"([^:/*]+)[:/]+[^:/@*]+[:/@]")
# One branch, tag or environment in a subject, with no `*` in or after it.
_ONE_BRANCH = re.compile(r".*:(?:ref|environment):[^*]+")
# One whole repository in a subject, with no `*` in or before it.
_NAMES_REPOSITORY = re.compile(rf"(?:[^*]*:)?(?:{'|'.join(_ONE_REPOSITORY)}):[^:*]+(?::|$)")


def _issuer(address: str) -> str:
    formed = re.fullmatch(r"https?://[A-Za-z0-9.:\[\]-]{1,260}(/[\w.~%/:-]{0,240})?", address, re.A)
    if not formed or not (address.startswith("https:") or is_loopback(address)):
        raise invalid("must be the issuer's address, such as https://login.acme.example")
    if "/.well-known/" in address:
        raise invalid("must be the issuer alone, without /.well-known/openid-configuration")
    return address


def as_text(claim: object) -> object:
    """A number or a truth value as its text, since issuers and YAML files write them both ways."""
    return json.dumps(claim) if isinstance(claim, int) else claim


Issuer = Annotated[str, AfterValidator(_issuer)]
_Subject = Annotated[str, Matching(r"[!-~](?:[ -~]{0,398}[!-~])?", "1 to 400 ASCII characters")]
_ClaimName = Annotated[str, Matching(r"[!-~]{1,100}", "a claim's name")]
_Exact = Annotated[
    str, Matching(r"[ -)+-~]{1,200}", "a claim's exact value, with no *"), BeforeValidator(as_text)
]


class TrustSpec(Input):
    issuer: Issuer = Field(description="The `iss` of the platform's OpenID tokens.")
    subject: _Subject = Field(description="Their `sub`. A * stands for anything.")
    claims: dict[_ClaimName, _Exact] = Field(
        default={}, max_length=10, description="More claims, each with the value that it must have."
    )

    @model_validator(mode="after")
    def _names_an_owner(self) -> Self:
        start = _OWNED.match(self.subject)
        public = self.issuer.lower().rstrip("/") in _PUBLIC
        owned = start is not None and (start[1] in _OWNER or not public)
        if "*" in self.subject and not (owned or self.claims.keys() & _OWNER):
            raise invalid(
                "would admit anybody who has a token from that issuer. Name the owner before the "
                "first *, as in repo:acme/*, or add a claim such as repository_owner_id",
                "subject",
            )
        return self


ANY_BRANCH = (
    "would let any branch or pull request write. Name one repository and one branch or "
    "environment, as in repo:acme/web:environment:apistash, or take away this Connection's admin, "
    "member_rights and grants"
)


def admits_any_branch(subject: str, claims: dict[str, str]) -> bool:
    """Whether somebody who can push a branch of their own could get a token that fits.

    A branch or an environment is protected only in the repository that protects it. In another
    repository, anybody who can push can make one of the same name.
    """
    of_a_repository = subject.partition(":")[0] in _REPOSITORY
    is_named = _NAMES_REPOSITORY.match(subject) or claims.keys() & set(_ONE_REPOSITORY)
    if (of_a_repository or claims.keys() & _REPOSITORY) and not is_named:
        return True
    if claims.keys() & {"ref", "environment"} or claims.get("ref_protected") == "true":
        return False
    return ("*" in subject or of_a_repository) and not _ONE_BRANCH.fullmatch(subject)
