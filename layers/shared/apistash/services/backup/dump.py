"""Reads a deployment out in pages. A restore derives the counters, digests and pointers."""

import base64
from collections.abc import Iterator
from functools import partial

from apistash.models.errors import Refusal
from apistash.models.formats import FORMAT
from apistash.models.records import core as r
from apistash.services.admin.session import DEPLOYMENT_LOG, PAGE_BYTES, AdminSession
from apistash.services.backup import models as m
from apistash.store import sign_ins, webhooks
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot


def read_section(session: AdminSession, request: m.ReadSection) -> m.Entries:
    _require_current(request)
    lists, after = session.store.lists, request.cursor
    account = request.account_id or DEPLOYMENT_LOG
    items: list[m.Entry]
    match request.section:
        case "accounts":
            few = request.but(limit=min(request.limit, 12))  # their settings can be large
            accounts, more = session.page(lists.accounts(after), few)
            items = [_with_settings(session, record) for record in accounts]
        case "teams":
            teams, more = session.page(lists.teams(account, after), request)
            items = [m.TeamEntry(record=record) for record in teams]
        case "members":
            members, more = session.page(lists.members(account, after), request)
            items = [m.MemberEntry(record=record) for record in members]
        case "deleted":
            kept = lists.deleted(account, after)
            deleted, more = session.page(kept, request, lambda each: r.now() < each.until)
            items = [m.DeletedEntry(record=record) for record in deleted]
        case "items":
            # In order of ID, which a rename does not change: no item is missed or seen twice.
            pointers, more = session.page(lists.pointers(account, after), request.but(limit=100))
            items, size = [], 0
            for pointer, entry in _items(session, account, pointers):
                items.append(entry)
                if (size := size + len(entry.as_bytes())) > PAGE_BYTES:
                    more = lists.position(pointer)
                    break
        case "connections":
            # Sign-ins are left out, since a restore would bring spent tokens back to life.
            everything = lists.connections(account, after)
            connections, more = session.page(everything, request, lambda each: not each.client)
            items = list(_with_keys(session, connections))
        case "webhooks":
            # With no address, a restored webhook sends nothing until somebody gives it one.
            found, more = session.page(webhooks.all_webhooks(lists, account, after), request)
            items = [m.WebhookEntry(record=each.but(secret_id="")) for each in found]
        case "audit":
            entries, more = session.page(lists.audit(account, after), request)
            items = [m.LogEntry(record=record) for record in entries]
    return m.Entries(items=items, next_cursor=more)


def read_versions(session: AdminSession, request: m.ReadVersions) -> m.Versions:
    wanted = [(each.item_id, each.number) for each in request.wanted]
    found = session.store.lists.versions_numbered(wanted)
    versions: list[r.Version | None] = []
    size = 0
    for version in map(found.get, wanted):
        size += version.outline.size + version.body.size if version else 0
        if versions and size > PAGE_BYTES:
            break
        versions.append(version)
    refs = [(v.item_id, ref) for v in versions if v for ref in (v.outline, v.body)]
    texts = iter(session.store.texts.find(refs))

    def entry(version: r.Version) -> m.VersionEntry | None:
        outline, body = next(texts), next(texts)
        if outline is None or body is None:
            return None
        return m.VersionEntry.of(version, outline, body)

    return m.Versions(items=[entry(version) if version else None for version in versions])


def read_files(session: AdminSession, request: m.ReadFiles) -> m.Files:
    found = session.store.lists.files_with(request.item_id, request.wanted)
    if len(found) < len(set(request.wanted)):
        return m.Files(items=[None])
    files: list[r.File] = []
    for file in (found[sha256] for sha256 in request.wanted):
        if files and sum(each.size for each in files) + file.size > PAGE_BYTES:
            break
        files.append(file)
    contents = session.store.files.find(request.item_id, files)
    return m.Files(
        items=[
            None
            if data is None
            else m.FileEntry(record=file, content=base64.b64encode(data).decode())
            for file, data in zip(files, contents, strict=True)
        ]
    )


def _require_current(request: m.ReadSection) -> None:
    """Refuses a reader of another format, which would leave data out or label it wrongly."""
    if request.format != FORMAT:
        raise Refusal(
            "later_format",
            f"This server's backups are of format {FORMAT}, and format {request.format} was asked "
            "for. Use the apistash command of the server's release.",
        )


def _items(
    session: AdminSession, account: str, pointers: list[r.Pointer]
) -> Iterator[tuple[r.Pointer, m.ItemEntry]]:
    found = session.store.lists.heads_at(pointers)

    def at_one_moment(id: str, snapshot: Snapshot) -> m.ItemEntry | None:
        if (head := snapshot.head_by_id(account, id, drafts=True)) is None:
            return None
        proposals = (snapshot.proposal(account, thread) for thread in head.proposals)
        return m.ItemEntry(record=head, proposals=list(filter(None, proposals)))

    for pointer in pointers:
        if (head := found.get(pointer.id)) and not head.proposals:
            yield pointer, m.ItemEntry(record=head)
        elif entry := session.store.read(partial(at_one_moment, pointer.id)):
            yield pointer, entry


def _with_settings(session: AdminSession, account: r.Account) -> m.AccountEntry:
    entry = m.AccountEntry(record=account)
    if account.scim_at:
        groups = session.store.read(lambda snapshot: sign_ins.groups(snapshot, account.tenant.id))
        entry = entry.but(groups=groups.but(revision=""))
    if not account.sign_in:
        return entry
    settings = session.store.read(lambda snapshot: sign_ins.settings(snapshot, account.tenant))
    return entry.but(sign_in=settings.but(id=account.sign_in, revision=""))


def _with_keys(session: AdminSession, connections: list[r.Connection]) -> list[m.ConnectionEntry]:
    hashes = [hash for connection in connections for hash in connection.key_hashes]
    keys = session.store.lists.keys(hashes)
    if len(keys) < len(hashes):
        raise Stale  # one was rotated or revoked between the two reads
    return [
        m.ConnectionEntry(record=each, keys=[keys[hash] for hash in each.key_hashes])
        for each in connections
    ]
