"""Writes a backup into an empty deployment. Every step can be repeated, so a cut run resumes."""

import time

from pydantic_core import to_json

from apistash.models.errors import Refusal
from apistash.models.formats import FORMAT
from apistash.models.records import core as r
from apistash.models.records.sign_in import Alias, Subject, Trusting
from apistash.services.admin import models
from apistash.services.admin.session import DEPLOYMENT_LOG, AdminSession
from apistash.services.author import SWEEP_SECONDS, entry_for
from apistash.services.backup import models as m
from apistash.services.people.accounts import delete_account
from apistash.services.versions.uploads import BYTES_IN_ONE_GO
from apistash.store.transaction import Transaction

STEP_SECONDS = 10
LOG_ENTRIES_PER_WRITE = 40


def begin_restore(session: AdminSession, request: m.Restoring) -> models.Changed:
    if request.format > FORMAT:
        raise Refusal("later_format", "A later release made this backup. Upgrade the server first.")
    store = session.store
    marker = store.read(lambda snapshot: snapshot.restore())
    if marker and marker.backup_id == request.backup_id:
        return models.Changed(changed=False)
    if next(store.lists.accounts(), None):
        whose = "accounts"
        if marker:
            whose = "another backup's unfinished restore; `apistash restore --abandon` removes it"
        raise Refusal(
            "not_empty", f"A restore needs a deployment with no accounts, and this one has {whose}."
        )
    # A sweep that ran later could take restored items for the remains of deleted ones.
    if not store.sweep(None, SWEEP_SECONDS):
        raise Refusal("not_empty", "Deleted accounts are still being swept. Run `apistash sweep`.")
    transaction = store.transaction()
    transaction.check(*session.proof)
    transaction.overwrite(r.Restore(backup_id=request.backup_id, format=request.format))
    transaction.commit(
        entry_for(DEPLOYMENT_LOG, session.actor, "restore.begin", request.backup_id[:12])
    )
    return models.Changed(changed=True)


def write_entries(session: AdminSession, request: m.WriteEntries) -> m.Restored:
    deadline = time.monotonic() + STEP_SECONDS
    done = 0
    while done < len(request.entries) and (done == 0 or time.monotonic() < deadline):
        step = _next_step(request.entries[done : done + LOG_ENTRIES_PER_WRITE])
        if isinstance(step[0], m.FileEntry) and step[0].record.size > BYTES_IN_ONE_GO:
            _write_odd_chunks(session, request, step[0])
        transaction = session.store.transaction()
        transaction.check(marker := _marker(session, request), *session.proof)
        if any([_stage(session, transaction, entry, marker.format) for entry in step]):  # noqa: C419
            if (item := getattr(step[0].record, "item_id", "")) not in ("", marker.open_item):
                transaction.overwrite(marker.but(open_item=item))
            transaction.commit(None)
        done += len(step)
    return m.Restored(written=done)


def finish_restore(session: AdminSession, request: m.Restoring) -> models.Changed:
    transaction = session.store.transaction()
    transaction.check(*session.proof)
    transaction.delete(_marker(session, request))
    transaction.migrate_again()
    transaction.commit(
        entry_for(DEPLOYMENT_LOG, session.actor, "restore.finish", request.backup_id[:12])
    )
    return models.Changed(changed=True)


def abandon_restore(session: AdminSession, request: m.AbandonRestore) -> m.Abandoned:
    """Stops a restore and deletes the accounts, unless they are to be kept."""
    store = session.store
    if (marker := store.read(lambda snapshot: snapshot.restore())) is None:
        raise Refusal("not_found", "No restore is under way.")
    transaction = store.transaction()
    transaction.check(*session.proof)
    if marker.backup_id and not request.keep_data:
        transaction.put(r.Restore(revision=marker.revision, backup_id=""))
        if marker.open_item:
            transaction.overwrite(r.Trash(account=DEPLOYMENT_LOG, id=marker.open_item, kind="item"))
        transaction.commit(None)
    elif not request.keep_data and (account := next(store.lists.accounts(), None)):
        in_account = AdminSession(store, session.principal, account)
        delete_account(in_account, models.InAccount(account=account.tenant.slug))
    else:
        transaction.delete(marker)
        transaction.migrate_again()
        kept = request.keep_data
        transaction.commit(
            entry_for(DEPLOYMENT_LOG, session.actor, "restore.abandon", "restore", kept_data=kept)
        )
        return m.Abandoned(done=True, swept=store.sweep(None, SWEEP_SECONDS))
    return m.Abandoned(done=False, swept=False)


def _marker(session: AdminSession, request: m.Restoring) -> r.Restore:
    marker = session.store.read(lambda snapshot: snapshot.restore())
    if marker is None or marker.backup_id != request.backup_id:
        raise Refusal("not_found", "No restore of that backup is under way.")
    return marker


def _next_step(entries: list[m.Entry]) -> list[m.Entry]:
    small = (isinstance(e, m.LogEntry) and len(to_json(e)) < 50_000 for e in entries)
    return entries if all(small) else entries[:1]


def _write_odd_chunks(session: AdminSession, request: m.Restoring, entry: m.FileEntry) -> None:
    """Writes half of a large file. `_stage` adds the rest, with the record that it is whole."""
    if not session.store.read(lambda snapshot: snapshot.holds(entry.record)):
        transaction = session.store.transaction()
        transaction.check(*session.proof)
        transaction.put(_marker(session, request).but(open_item=entry.record.item_id))
        transaction.put_file_chunks(entry.record, entry.checked(), slice(1, None, 2))
        transaction.commit(None)


def _stage(session: AdminSession, transaction: Transaction, entry: m.Entry, format: int) -> bool:
    """Adds an entry's writes, unless an earlier run made them."""
    record = entry.record.but(revision="")
    if isinstance(record, r.Migrating) and format < FORMAT:
        record = record.but(migrated=False)
    if isinstance(entry, m.LogEntry):
        transaction.overwrite(record)
        if entry.record.action == "member.delete":
            transaction.overwrite(r.Removed(account=entry.record.account, user=entry.record.target))
        return True
    if there := session.store.read(lambda snapshot: snapshot.in_place_of(record)):
        if there.but(revision="").as_bytes() != record.as_bytes():
            raise Refusal(
                "already_exists",
                f"The backup's {entry.kind} '{session.store.lists.position(record).split()[-1]}' "
                "is here already, but with other content. Run `apistash restore --abandon`, and "
                "then restore again.",
            )
        return False
    usage: dict[str, int] = {}
    match entry:
        case m.AccountEntry():
            transaction.put(record, entry.record.first_header())
            transaction.put(*(e.but(revision="") for e in (entry.sign_in, entry.groups) if e))
        case m.TeamEntry() | m.MemberEntry():
            transaction.put(record, r.Header(space=entry.record.space))
            usage = {f"{entry.kind}s": 1}
            if isinstance(record, r.Member) and record.identity:
                transaction.overwrite(Subject.of(record))
            for alias in Alias.all_of(record) if isinstance(record, r.Member) else ():
                transaction.overwrite(alias)
        case m.VersionEntry():
            transaction.put(record)
            for text in entry.texts():
                transaction.put_text(entry.record.item_id, text)
        case m.FileEntry():
            every = 2 if entry.record.size > BYTES_IN_ONE_GO else 1
            transaction.put(record)
            transaction.put_file_chunks(entry.record, entry.checked(), slice(0, None, every))
        case m.ItemEntry() if isinstance(record, r.Head):
            usage = transaction.change_head(None, record)
            for proposal in entry.proposals:
                transaction.overwrite(proposal)
        case m.DeletedEntry():
            transaction.keep_deleted(entry.record.but(revision=""))
        case m.ConnectionEntry():
            transaction.put(record, *(key.but(revision="") for key in entry.keys))
            if trusting := Trusting.of(entry.record):
                transaction.overwrite(trusting)
            usage = {"connections": 1}
        case m.WebhookEntry():
            transaction.put(record)
            usage = {"webhooks": 1}
    if usage:
        # Uncapped: a plan may have been lowered below what the account already held.
        transaction.check(session.author.account)
        transaction.use(session.author.account, usage, capped=False)
    return True
