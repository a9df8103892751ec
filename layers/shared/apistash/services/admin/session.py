"""What an admin operation works with: its principal, its account and the store."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from apistash.access import permissions, review
from apistash.access.permissions import Permission
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.models.errors import Refusal, bad_field
from apistash.models.keys import Credential
from apistash.models.kinds import ContentType
from apistash.models.records.core import Account, Head, Record
from apistash.models.records.sign_in import Settings
from apistash.models.space import Space
from apistash.services.admin.mask import masked
from apistash.services.admin.models import Paging
from apistash.services.author import Author
from apistash.services.identity import principal_of
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store

R = TypeVar("R", bound=Record)

# Audit entries that belong to no account.
DEPLOYMENT_LOG = "deployment"

PAGE_BYTES = 1_500_000
SCANNED_PER_PAGE = 25_000


@dataclass(frozen=True)
class AdminSession:
    store: Store
    principal: Principal
    # The account that the request names, or else the principal's own, if that exists.
    account: Account | None
    # The permission that the running operation declares.
    permission: Permission = "change account"

    @property
    def member(self) -> Caller | None:
        """The principal, if it is limited to a member's rights."""
        return permissions.as_member(self.principal)

    @property
    def is_operator(self) -> bool:
        return self.principal.role == "operator"

    @property
    def actor(self) -> str:
        return self.principal.actor

    @property
    def proof(self) -> tuple[Record, ...]:
        return self.principal.proof

    @property
    def author(self) -> Author:
        if self.account is None:
            raise Refusal("not_found", "There is no such account.")
        return Author.of(self.store, self.account, self.principal)

    @property
    def account_id(self) -> str:
        return self.author.account_id

    def require_operator(self, to: str) -> None:
        permissions.require(self.principal, "operate", to)

    def require_in_person(self, page: str) -> None:
        """Refuses a login that an agent could be using, and sends it to a page of the dashboard."""
        slug = self.author.account.tenant.slug
        review.require_in_person(self.principal, f"/dashboard/accounts/{slug}/{page}")

    def require_organization(self, lacks: str) -> None:
        if self.author.account.tenant.scope != "organization":
            raise Refusal("invalid_params", f"A personal account has no {lacks}.")

    def knows(self, space: Space) -> bool:
        """Whether the principal may know that this space exists."""
        return self.member is None or space in self._known_spaces

    @cached_property
    def _known_spaces(self) -> frozenset[Space]:
        return frozenset(permissions.known_spaces(self.member) if self.member else ())

    def space(self, snapshot: Snapshot, label: str | None) -> Space:
        root = self.author.account.tenant.space
        if label is None or label == root.label:
            return root
        kind, _, name = label.partition(":")
        if not name:
            raise bad_field(f"leave it out, as this account is {root.label}", "space")
        owner = snapshot.team(root.id, name) if kind == "team" else snapshot.member(root.id, name)
        if owner is None or not self.knows(owner.space):
            raise no_such("team" if kind == "team" else "member", name)
        return owner.space

    def heads(self, type: ContentType, *, drafts: bool = False) -> Iterator[Head]:
        """The account's items of one type, without those whose space has been deleted."""
        deleted = {trash.id for trash in self.store.lists.trash(self.account_id)}
        heads = self.store.lists.heads(self.account_id, type, drafts=drafts)
        return (head for head in heads if head.space.id not in deleted)

    def sign_in_settings(self) -> Settings:
        tenant = self.author.account.tenant
        return self.store.read(lambda snapshot: sign_ins.settings(snapshot, tenant))

    def page(
        self, records: Iterable[R], paging: Paging, keep: Callable[[R], bool] = lambda _: True
    ) -> tuple[list[R], str | None]:
        """One page and its cursor. It is bounded in entries, in bytes and in records looked at."""
        page: list[R] = []
        room, last = PAGE_BYTES, None
        for scanned, record in enumerate(records):
            wanted = keep(record)
            full = wanted and (len(page) == paging.limit or room <= 0)
            if last and (full or scanned == SCANNED_PER_PAGE):
                return page, self.store.lists.position(last)
            if wanted:
                page.append(record)
                room -= len(record.model_dump_json().encode())
            last = record
        return page, None


def session_in(
    snapshot: Snapshot, store: Store, credential: Credential, slug: str | None
) -> AdminSession:
    """Starts a session. Another account is refused before it is looked up, so nothing leaks."""
    principal = principal_of(snapshot, credential)
    permissions.require_account(principal, slug)
    if isinstance(principal, Caller):
        slug = principal.tenant.slug
    return AdminSession(store, principal, snapshot.account(slug) if slug else None)


def without_deleted_teams(session: AdminSession) -> AdminSession:
    """Drops the deleted teams from a member's rights.

    A member's record still lists them, and the snapshot has checked only the Connection's teams.
    """
    caller = session.principal
    if not isinstance(caller, Caller) or (member := caller.rights) is None:
        return session
    unchecked = {team for team in member.teams if team not in caller.teams}
    existing = session.store.lists.existing(unchecked)
    teams = [team for team in member.teams if team not in unchecked or team.id in existing]
    return replace(session, principal=caller._replace(rights=member.but(teams=teams)))


class NoSuch(Refusal):
    """Refuses a name that is not found.

    A member is sent `to_a_member` instead, which is also true of a thing that is hidden from them.
    """

    def __init__(self, what: str, name: str) -> None:
        super().__init__("not_found", f"There is no {what} '{name}' in this account.")
        self.to_a_member = f"The {what} '{name}' was not found, or is not yours to see."


def no_such(what: str, name: str) -> Refusal:
    return NoSuch(what, name)


def require_same(expected: str | None, found: str | None, what: str, name: str) -> None:
    """Compares the ID that a request was made for with that of what has the name now."""
    if expected is None or expected in (found or "", found and masked(found)):
        return
    if not expected:
        raise Refusal("already_exists", f"The {what} '{name}' exists already.")
    another = " Another has its name now, and was left alone." if found else ""
    raise Refusal("not_found", f"The {what} '{name}' that you opened is gone.{another}")


def revision_of(record: Record) -> str:
    """A digest of a record's content. Unlike the stored revision, it outlasts a restore."""
    return hashlib.sha256(record.but(revision="").as_bytes()).hexdigest()[:16]


def require_unchanged(revision: str | None, record: Record, what: str) -> None:
    if revision not in (None, revision_of(record)):
        told = f"Somebody changed this {what} after you opened it. Look at it again first."
        raise Refusal("version_conflict", told)


def teams_named(session: AdminSession, names: Sequence[str]) -> list[Space]:
    # No transaction guards these: a reference to a team that is gone means nothing anywhere.
    found = session.store.lists.teams_named(session.account_id, names)
    for name in names:
        if name not in found or not session.knows(found[name].space):
            raise no_such("team", name)
    return [found[name].space for name in sorted(set(names))]
