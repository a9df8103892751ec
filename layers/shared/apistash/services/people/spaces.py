"""Saves and deletes a team or a member, together with the space that it owns."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic_core import to_json

from apistash.models.errors import Refusal
from apistash.models.fields import CONTENT_TYPES
from apistash.models.kinds import ContentType
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession

# The names in one audit entry, and the entries of one deletion. Together they fit a transaction.
ERASED_BYTES = 200_000
MAX_ENTRIES = 16


def save_owner(
    session: AdminSession, old: r.Record | None, new: r.Team | r.Member, **details: Any
) -> models.Changed:
    if new == old:
        return models.Changed(changed=False)
    author, noun = session.author, _noun(new.space)
    transaction = author.begin()
    transaction.put(new)
    if old is None:
        transaction.put(r.Header(space=new.space))
        author.use(transaction, {f"{noun}s": 1})
    action = f"{noun}.{'update' if old else 'create'}"
    author.commit(transaction, action, new.space.name, new.space, **details)
    return models.Changed(changed=True)


def content_of(
    session: AdminSession, space: Space, with_content: bool
) -> tuple[r.Header, list[r.Head]]:
    """A space's header and items. Refuses a space that has items, unless `with_content`."""
    header = session.author.header_of(space)
    if (held := _held(header)) and not with_content:
        what = ", ".join(f"{type}: {count}" for type, count in held.items())
        raise Refusal("not_empty", f"The {_noun(space)} {space.name} still owns content ({what}).")
    return header, [
        head for type in held for head in session.store.lists.heads_in(space, type, drafts=True)
    ]


def _noun(space: Space) -> str:
    return "team" if space.kind == "team" else "member"


def _held(header: r.Header) -> dict[ContentType, int]:
    return {type: count for type in CONTENT_TYPES if (count := header.counts.get(type))}


def delete_owner(
    session: AdminSession, owner: r.Team | r.Member, with_content: bool
) -> models.Deleted:
    author, space, noun = session.author, owner.space, _noun(owner.space)
    header, heads = content_of(session, space, with_content)
    transaction = author.begin()
    transaction.delete(owner)
    if isinstance(owner, r.Member):
        transaction.overwrite(r.Removed(account=space.account, user=space.name))
    author.use(transaction, transaction.delete_header(header) | {f"{noun}s": -1})
    # A team's items are kept as deleted items. A member's are erased, with any deleted earlier.
    kept = author.deletion() if isinstance(owner, r.Team) else None
    held = _held(header)
    if has_remains := bool(held) or not kept:
        trash = r.Trash(account=space.account, id=space.id, kind="space", space=space, kept=kept)
        transaction.put(trash)
    entry, *more = (
        author.entry(f"{noun}.delete", space.name, space).but(details=held, erased=erased)
        for erased in islice(_erased(heads), MAX_ENTRIES)
    )
    transaction.put(*more)
    transaction.commit(entry)
    return models.Deleted(swept=author.sweep() if has_remains else True)


def _erased(heads: list[r.Head]) -> Iterator[dict[str, str]]:
    """The items' IDs by TYPE/NAME, in at least one part, each small enough for an audit entry."""
    part: dict[str, str] = {}
    size = 0
    for head in heads:
        if size > ERASED_BYTES:
            yield part
            part, size = {}, 0
        part[name := f"{head.type}/{head.name}"] = head.id
        size += len(to_json([name, head.id]))
    yield part
