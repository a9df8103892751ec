"""Reading the audit log, and following one thing or one person through it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from apistash.access import permissions
from apistash.models.kinds import KINDS
from apistash.models.records.core import AuditEntry, Head
from apistash.models.space import Space
from apistash.services.admin import models as m
from apistash.services.admin.actors import Actors
from apistash.services.admin.mask import masked
from apistash.services.admin.search import finds
from apistash.services.admin.session import DEPLOYMENT_LOG, AdminSession
from apistash.store.snapshot import Snapshot

Keep = Callable[[AuditEntry], bool]


def list_audit(session: AdminSession, request: m.ListAudit) -> m.Audit:
    if request.account is None:
        session.require_operator("read the deployment's log")
    position, _, followed = request.cursor.partition("|")
    log = session.account_id if request.account else DEPLOYMENT_LOG
    entries: Iterator[AuditEntry] = takewhile(
        lambda entry: request.since is None or entry.at >= request.since,
        session.store.lists.audit(log, position),
    )
    trail = request.about and _trail(session, request.about, followed)
    readable = partial(permissions.may_read_entry, session.principal)
    tests: list[Keep] = [*([trail.follows] if trail else []), readable, *_filters(session, request)]
    page, more = session.page(
        trail.until_created(entries) if trail else entries,
        request,
        lambda entry: all(test(entry) for test in tests),
    )
    # A member is told neither the thing's ID nor a name that it had where they cannot see.
    cursor = f"{more}|{trail.before_last}" if trail and more and not session.member else more
    actors = Actors(session) if request.account else None
    return m.Audit(items=[_view(entry, actors) for entry in page], next_cursor=cursor)


@dataclass
class Trail:
    """Picks one thing's entries out of the log, which it must be given newest first.

    An entry names its subject by ID. One of format 1 has no ID, and is recognised by the
    name that the thing had then, which is learned from each rename on the way back.
    """

    word: str
    target: str
    # Empty for a thing that is gone, until its last entry is met.
    id: str = ""
    created: bool = False
    # Its ID and name as they were before the last entry given, for a cursor to go on from.
    before_last: str = ""

    @classmethod
    def of(cls, head: Head) -> "Trail":
        return cls(KINDS[head.type].word, f"{head.space.label}/{head.name}", head.id)

    def until_created(self, entries: Iterable[AuditEntry]) -> Iterator[AuditEntry]:
        return takewhile(lambda _: not self.created, entries)

    def follows(self, entry: AuditEntry) -> bool:
        self.before_last = f"{self.id}|{self.target}"
        word, _, verb = entry.action.partition(".")
        if word != self.word:
            return verb == "delete" and self._went_with(entry)
        if not self._is_about_it(entry):
            return False
        self.id, self.created = entry.subject or self.id, verb == "create"
        self.target = _target_before(entry)
        return True

    def _is_about_it(self, entry: AuditEntry) -> bool:
        """Compares IDs if both are known, and else names. A member's ID for it is masked."""
        if entry.subject and self.id:
            return self.id == entry.subject or self.id == masked(entry.subject)
        return entry.target == self.target

    def _went_with(self, entry: AuditEntry) -> bool:
        """Whether this item was deleted with its team or member."""
        kind = {"team.delete": "team", "member.delete": "user"}.get(entry.action)
        space, _, name = self.target.partition("/")
        if space != f"{kind}:{entry.target}":
            return False
        if not entry.subject:  # format 1 only counts them
            return not self.id and f"{self.word}s" in entry.details
        id = entry.erased.get(f"{self.word}s/{name}")
        self.id = self.id or id or ""
        return id == self.id


def _target_before(entry: AuditEntry) -> str:
    """What the entry's target was called until then."""
    verb = entry.action.partition(".")[2]
    if verb == "rename":
        return f"{entry.target.partition('/')[0]}/{entry.details['was']}"
    return str(entry.details["was"]) if verb == "move" else entry.target


def _trail(session: AdminSession, about: m.Subject, followed: str) -> Trail:
    word = about.type.removesuffix("s")
    if followed:
        id, _, target = followed.partition("|")
        return Trail(word, target, id)
    account = session.author.account.tenant

    def view(snapshot: Snapshot) -> Trail:
        if about.type == "connections":
            found = snapshot.connection(account.id, about.name)
            return Trail(word, about.name, about.id or (found.id if found else ""))
        if about.type == "teams" or about.type == "members":
            owner = _owner(snapshot, account.id, about.type == "teams", about.name)
            return Trail(word, about.name, about.id or (owner.id if owner else ""))
        label = about.space or account.space.label
        kind, _, name = label.partition(":")
        space = _owner(snapshot, account.id, kind == "team", name) if name else account.space
        if about.id:
            head = snapshot.head_by_id(account.id, about.id)
        else:
            head = snapshot.head(space, about.type, about.name) if space else None
        return Trail.of(head) if head else Trail(word, f"{label}/{about.name}", about.id or "")

    return session.store.read(view)


def _owner(snapshot: Snapshot, account: str, is_team: bool, name: str) -> Space | None:
    found = snapshot.team(account, name) if is_team else snapshot.member(account, name.lower())
    return found.space if found else None


def _filters(session: AdminSession, request: m.ListAudit) -> Iterator[Keep]:
    if request.action:
        yield lambda entry: finds(request.action, entry.action)
    if request.target:
        yield lambda entry: finds(
            request.target, entry.target, _target_before(entry), *entry.erased
        )
    if request.user:
        yield _by_member(session, request.user)
    if request.actor:
        whose = request.account and "@" in request.actor and request.actor.strip().lower()
        by_member = _by_member(session, whose) if whose else lambda _: False
        yield (
            lambda e: (
                finds(request.actor, e.actor, e.person.name if e.person else "") or by_member(e)
            )
        )


def _by_member(session: AdminSession, user: str) -> Keep:
    """Keeps the entries of what one member did.

    An entry of format 1 names only a Connection, so it counts for that Connection's present member.
    """
    lists, account = session.store.lists, session.account_id
    member = lists.members_named(account, [user[:254]]).get(user)

    def is_them(person: Space | None) -> bool:
        return person is not None and (person == member.space if member else person.name == user)

    since = {
        f"connection:{each.name}": each.created_at
        for each in lists.connections(account)
        if is_them(each.member)
    }
    return lambda entry: (
        is_them(entry.person)
        or (not entry.subject and entry.actor in since and entry.at >= since[entry.actor])
    )


def _view(entry: AuditEntry, actors: Actors | None) -> m.AuditView:
    user = entry.person.name if entry.person else None
    who = actors.name(entry.actor, user=user or "") if actors else entry.actor
    shown = {"user": user, "who": who, "erased": list(entry.erased)}
    return m.AuditView.model_validate(dict(entry) | shown)
