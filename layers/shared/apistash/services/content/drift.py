"""Finds the version of an item that a file last gave, and who has changed the item since."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from apistash.access import permissions, rules
from apistash.analysis.lineage import last_had
from apistash.models.records.core import AuditEntry, Head, Version
from apistash.services.admin.actors import Actors
from apistash.services.admin.audit import Trail
from apistash.services.admin.session import SCANNED_PER_PAGE, AdminSession
from apistash.services.content.lookup import existing_item
from apistash.services.content.models import drift as m
from apistash.services.versions.load import definition_of

VERSIONS_SEARCHED = 500
MAX_EDITS = 10

# The notes that the command gives the versions that it reads from files.
_FROM_FILES = ("apply", "push", "upload", "import")


def find_drift(session: AdminSession, request: m.FindDrift) -> m.Drift:
    head = existing_item(session, request)
    newest = islice(session.store.lists.versions(head.id, ""), VERSIONS_SEARCHED)
    live = [each for each in newest if each.number <= head.latest and rules.was_live(head, each)]
    log = _since_rollback(session, head)
    # A command logs a `configure` when it finds that the file has caught up with a rollback.
    caught_up = not log or any(entry.action.endswith(".configure") for entry in log)
    base = _base(head, live, request, caught_up)
    if request.pushed:
        base = _stale_copy(session, head, live, request.digest) or base
    before = list(islice(_lineage(live, base), MAX_EDITS + 1))
    had = last_had([each.digest for each in reversed(before)], request.history)
    base = next((each.number for each in before if each.digest == had), base)
    # With no base, the active version is the one edit that is known.
    since = takewhile(lambda each: each.number > base, _lineage(live, head.active))
    saves = (_edit(session, each) for each in islice(since, None if base else 1))
    edits = islice(chain(_rollback(head, log), saves), MAX_EDITS) if base != head.active else ()
    actors = Actors(session)

    def named(edit: m.Edit) -> m.Edit:
        return edit.but(who=actors.name(edit.author, user=edit.user or ""))

    def ancestor(version: Version) -> m.Ancestor:
        edit = named(_edit(session, version))
        return m.Ancestor(edit=edit, digest=version.digest, own=_is_own(session, version))

    shown = before if permissions.manages(session.principal, head.space) else []
    return m.Drift(
        base=base,
        definition=definition_of(session.store, head, base).as_json() if base else None,
        edits=list(map(named, edits)),
        lineage=[ancestor(v) for v in shown if v.number <= base] if request.lineage else None,
    )


def _base(head: Head, live: list[Version], request: m.FindDrift, caught_up: bool) -> int:
    """The version that a file last gave, or a later one that `pull` has put into the file."""
    pulled = next((each.number for each in live if each.digest == request.digest), 0)
    # To a workspace file, a push from somebody's laptop is an edit like any other.
    given = head.source_digest if request.pushed else head.applied or head.source_digest
    if given == head.digest:
        return head.active if caught_up else max(head.active, pulled)
    # If the item remembers no digest, a version's note says that it came from a file.
    found = (v.number for v in live if (v.digest == given if given else _is_from_file(v)))
    return max(next(found, 0), pulled)


def _stale_copy(session: AdminSession, head: Head, live: list[Version], digest: str) -> int:
    """The old version that a pushed file still holds, or 0 if pushing it is meant as an undo.

    It is an undo if the caller pushed every later version from this file. Otherwise the file is a
    checkout that is behind.
    """
    same = next((each.number for each in live if each.digest == digest), head.active)
    later = (each for each in live if same < each.number <= head.active)
    return 0 if all(_is_own(session, each) for each in later) else same


def _is_own(session: AdminSession, version: Version) -> bool:
    """Whether the caller sent it from the item's own file."""
    is_mine = version.by == session.principal.person
    return is_mine and _is_from_file(version) and not version.note.startswith(m.FROM_A_COPY)


def _is_from_file(version: Version) -> bool:
    return version.note.partition(":")[0] in _FROM_FILES


def _lineage(live: list[Version], number: int) -> Iterator[Version]:
    """This version, the one that it replaced, and so on. `live` is newest first."""
    for each in live:
        if each.number <= number:
            yield each
            number = each.based_on or each.number - 1


def _edit(session: AdminSession, version: Version) -> m.Edit:
    told = version.model_dump(include={"author", "at", "note"})
    return m.Edit(version=version.number, user=_user_of(session, version), **told)


def _user_of(session: AdminSession, version: Version) -> str | None:
    kind, _, name = version.author.partition(":")
    if kind != "connection":
        return None
    connection = session.store.read(lambda snapshot: snapshot.connection(session.account_id, name))
    member = connection.member if connection else None
    return member.name if member and member.id == version.by else None


def _since_rollback(session: AdminSession, head: Head) -> list[AuditEntry]:
    """The item's audit entries back to its last rollback.

    A rollback makes no version, so only the log says who did it.
    """
    if head.active == head.latest:
        return []
    log = islice(session.store.lists.audit(session.account_id), SCANNED_PER_PAGE)
    since = takewhile(lambda entry: entry.at >= head.updated_at, log)
    entries = list(filter(Trail.of(head).follows, since))
    ends = (index + 1 for index, each in enumerate(entries) if each.action.endswith(".activate"))
    return entries[: next(ends, 0)]


def _rollback(head: Head, log: list[AuditEntry]) -> Iterator[m.Edit]:
    for entry in log[-1:]:
        user = entry.person.name if entry.person else None
        yield m.Edit(version=head.active, author=entry.actor, user=user, at=entry.at, rollback=True)
