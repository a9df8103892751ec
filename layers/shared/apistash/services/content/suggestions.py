"""Proposing a change to what one may read, or a new item, with no right to write there.

An item that the caller may not read is answered for as if it did not exist. Their proposal is
then stored on it all the same, and its reviewers see that the two clash.
"""

import hashlib
from contextlib import suppress
from typing import NamedTuple

from apistash.access import permissions, review
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import files_of
from apistash.models.errors import Refusal, bad_field
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.admin.session import AdminSession, NoSuch
from apistash.services.content.folder_files import as_many_as_fit
from apistash.services.content.lookup import no_such_item
from apistash.services.content.models import suggestions as m
from apistash.services.content.models.items import FileContent
from apistash.services.review import bounds, decide
from apistash.services.review.models import ProposalChanged
from apistash.services.review.opened import Open, own_proposal
from apistash.services.review.proposal_views import view_of
from apistash.services.review.propose import propose
from apistash.services.review.revise import Change
from apistash.services.versions import edits
from apistash.services.versions.load import definition_of
from apistash.services.versions.uploads import BYTES_PER_WRITE, FILES_PER_WRITE
from apistash.store.snapshot import Snapshot


class _Place(NamedTuple):
    space: Space
    # What is stored under the name, and the same if the caller may read its active version.
    stored: Head | None
    readable: Head | None
    own: Open | None

    @property
    def own_text(self) -> Open | None:
        """The caller's proposal, if it proposes a version and that holds nothing hidden."""
        own = self.own
        is_shown = own and not own.proposal.deletes and (self.readable or not own.proposal.base)
        return own if is_shown else None


def get_start(session: AdminSession, request: m.GetStart) -> m.Start:
    place = _find(session, request)
    if request.live:
        place = place._replace(own=None)
    if not (head := place.stored) or not (place.readable or place.own_text):
        raise no_such_item(request)
    own, made = _own_so_far(session, place)
    definition = own or definition_of(session.store, head)
    wanted = as_many_as_fit(definition, request.name, request.paths)
    merged = [file for file in files_of(definition) if file.sha256 in made]
    stored = [file for file in wanted if file.sha256 not in made]
    read = zip(stored, session.store.files.read(head.id, stored), strict=True)
    contents = made | {file.sha256: content for file, content in read}
    return m.Start(
        space=place.space.label,
        version=head.active if place.readable else 0,
        definition=definition.as_json(),
        proposal=place.own.proposal.id if place.own else None,
        holds_proposal=own is not None,
        files=[FileContent.of(file.path, contents[file.sha256]) for file in wanted],
        merged_files=[FileContent.of(file.path, made[file.sha256]) for file in merged],
        in_git=bool(place.readable) and (head.managed or head.in_space_file),
    )


def create_proposal(session: AdminSession, request: m.CreateProposal) -> ProposalChanged:
    """Makes a proposal, or revises the caller's open one for that item."""
    definition, place = model_of(request.type).parse(request.definition), _find(session, request)
    if head := place.readable:
        edits.require_version(head, request.expected_version)
        if definition.named(head.name).digest() == head.digest:
            more = f" To give up {place.own.proposal.id}, withdraw it." if place.own else ""
            raise Refusal("invalid_params", f"That is just what is live now.{more}")
    elif request.expected_version:
        raise no_such_item(request)
    suggested = not permissions.manages(session.principal, place.space)
    if suggested:
        _require_files(session, place, definition, request.files)
        if place.own:
            bounds.require_revisable(place.own.proposal)
    change = Change(
        definition,
        request.note,
        request.files,
        suggested=suggested,
        as_new=not head,
        upstream=request.upstream,
    )
    author = bounds.as_suggester(session.author) if suggested else session.author
    where = (place.space, request.type, request.name)
    try:
        found, changed = propose(author, session.principal, where, change, place.stored)
    except Refusal as refusal:
        if not (suggested and refusal.code == "capacity_exceeded"):
            raise
        told = "There is no room for this proposal now. Ask a maintainer to answer the open ones."
        raise Refusal(refusal.code, told) from None
    return ProposalChanged(proposal=view_of(session, *found), changed=changed)


def _find(session: AdminSession, request: m.Subject) -> _Place:
    """Looks up the item. Another team's space is found only if the item is in the library."""
    who = session.principal

    def view(snapshot: Snapshot) -> _Place:
        try:
            space, is_known = session.space(snapshot, request.space), True
        except NoSuch:
            kind, _, name = str(request.space).partition(":")
            if not session.member:
                raise
            if not (team := snapshot.team(session.account_id, name)) or kind != "team":
                raise no_such_item(request) from None
            space, is_known = team.space, False
        head = snapshot.head(space, request.type, request.name, drafts=True)
        readable = head if head and not head.is_draft and review.may_suggest_on(who, head) else None
        if not (is_known or readable):
            raise no_such_item(request)
        return _Place(space, head, readable, own_proposal(snapshot, who, head))

    return session.store.read(view)


def _own_so_far(session: AdminSession, place: _Place) -> tuple[Definition | None, dict[str, bytes]]:
    """The caller's proposal merged with the active version, and the files that the merge made."""
    if not (own := place.own_text):
        return None, {}
    if not (place.readable and own.outdated):
        return definition_of(session.store, own.head, own.proposal.version), {}
    if not (result := decide.merged(session.store, own)).clashes:
        with suppress(Refusal):  # the two changes are valid only apart
            made = {hashlib.sha256(content).hexdigest(): content for content in result.contents}
            return model_of(own.head.type).parse(result.value), made
    return None, {}


def _require_files(
    session: AdminSession, place: _Place, definition: Definition, contents: list[bytes]
) -> None:
    """Refuses a file that was neither sent nor is in a version that the caller can read.

    Accepting any stored file would let them probe for what a hidden version holds.
    """
    if len(contents) > FILES_PER_WRITE or sum(map(len, contents)) > BYTES_PER_WRITE:
        told = f"A proposal of yours can add {FILES_PER_WRITE} files and 3 MiB at a time."
        raise Refusal("limit_exceeded", told)
    lacking = set(definition.file_sizes()) - {hashlib.sha256(c).hexdigest() for c in contents}
    if lacking and place.readable:
        lacking -= definition_of(session.store, place.readable).file_sizes().keys()
    if lacking and (own := place.own_text):
        lacking -= definition_of(session.store, own.head, own.proposal.version).file_sizes().keys()
    if lacking:
        raise bad_field("some have not been sent", "files")
