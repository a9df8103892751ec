"""/v1/sync: lists all that a key is served, or says that it has not changed."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from apistash import Json, __version__
from apistash.access import library, rules
from apistash.access.reviewers import reviewed_by
from apistash.access.rules import Caller
from apistash.models.records.core import Head
from apistash.models.tool_names import WRITING_TOOLS
from apistash.services.call import Call
from apistash.services.log_notes import note_client
from apistash.services.session.lookup import visible_assignment
from apistash.services.session.served import as_served, read_indexed
from apistash.services.session.workflow import CONTENT_WORKFLOW
from apistash.services.sync import check_models as m
from apistash.services.sync import state
from apistash.services.sync.used import holding, note_used
from apistash.store.indexes import Heads
from apistash.store.library import Lent
from apistash.store.snapshot import Snapshot

# What a caller that lists no `types` is sent. A later type must not be added here.
FIRST_TYPES = ("agents", "rules", "skills", "prompts")


class _Seen(NamedTuple):
    """What the snapshot says, before any list is read."""

    assigned: Head | None
    # The parts of every answer, and those of a `changed` one apart from its items.
    always_told: Json
    told: Json
    is_unchanged: bool
    wanted: Collection[Heads]

    @property
    def facts(self) -> Json:
        return self.told | {"assigned": self.assigned and _entry(self.assigned)}


def check(call: Call, request: m.Check) -> m.Unchanged | m.Changed:
    types = [type for type in m.TYPES if type in (request.types or FIRST_TYPES)]
    indexes = [call.store.heads[type] for type in types]
    indexes += [call.store.lent[type] for type in types if request.can_ask]

    def view(snapshot: Snapshot, caller: Caller) -> _Seen:
        assigned = visible_assignment(snapshot, caller) if rules.capable(caller, "agents") else None
        always_told = _always_told(snapshot, caller, request)
        told = _told(snapshot, caller, request, assigned)
        seen = _Seen(assigned, always_told, told, False, indexes)
        if request.state and request.state == state.of_headers(
            snapshot, caller, seen.facts, indexes
        ):
            counted = holding(call, caller, request.used, assigned)
            return seen._replace(is_unchanged=True, wanted=counted)
        return seen

    caller, seen, lists = read_indexed(
        call, indexes, view, only_if=lambda seen, index: index in seen.wanted
    )
    served = {
        index: heads if isinstance(index, Lent) else _sent(caller, heads, request)
        for index, heads in zip(indexes, lists, strict=True)
    }
    heads = _in_answer(caller, served, seen.assigned)
    on_trial = [_entry(head) for head in heads if _on_trial(head)]
    if seen.is_unchanged or (
        (current := state.of_served(caller, seen.facts, served, on_trial)) == request.state
    ):
        _note_check(call, request, seen.assigned, "unchanged")
        if request.used:
            note_used(call, request.used, heads)
        return m.Unchanged(**seen.always_told)
    _note_check(call, request, seen.assigned, "changed")
    items = [_entry(h) | (_when_asked(caller, h) if request.can_ask else {}) for h in heads]
    return m.Changed(state=current, items=items, **seen.always_told, **seen.told)


def _always_told(snapshot: Snapshot, caller: Caller, request: m.Check) -> Json:
    header = snapshot.header(caller.tenant.space)
    reviewed = filter(None, map(snapshot.header, reviewed_by(caller)))
    left_out = [team.name for team in rules.teams_left_out(caller)]
    return {
        "offline_hours": header.offline_hours if header else 0,
        "proposals": sum(each.counts.get("proposals", 0) for each in reviewed),
        "about": m.About(version=__version__, teams_left_out=left_out) if request.types else None,
    }


def _told(snapshot: Snapshot, caller: Caller, request: m.Check, assigned: Head | None) -> Json:
    header = snapshot.header(caller.tenant.space)
    return {
        "account": caller.tenant.slug,
        "connection": caller.connection.name,
        "role": _role(caller, assigned),
        "content_workflow": CONTENT_WORKFLOW if _can_write(caller) else None,
        "asking": _asking(caller, header.list_budget if header else 0) if request.can_ask else None,
    }


def _sent(caller: Caller, heads: Sequence[Head], request: m.Check) -> list[Head]:
    """A program that cannot ask installs all that it is sent, so it gets nothing optional."""
    return [head for head in as_served(caller, heads) if request.can_ask or not head.optional]


def _in_answer(
    caller: Caller, served: Mapping[Heads, Sequence[Head]], assigned: Head | None
) -> list[Head]:
    """The caller's own items, then those that other teams lend, and its role in any case."""
    found = [
        library.borrowed(caller, head) if isinstance(index, Lent) else head
        for index, heads in served.items()
        for head in heads
    ]
    return list({head.id: head for head in (*found, assigned) if head}.values())


def _note_check(call: Call, request: m.Check, assigned: Head | None, status: str) -> None:
    note_client(call.notes, request.client)
    call.notes["status"] = status
    if assigned:
        call.notes.update(agent=assigned.relative_name, version=assigned.active)


def _entry(head: Head) -> Json:
    return {**listed(head), **_on_trial(head)}


def _when_asked(caller: Caller, head: Head) -> Json:
    if not rules.can_name(caller, head.space):
        return {"when_asked": "library"}
    return {"when_asked": "optional"} if head.optional else {}


def _asking(caller: Caller, list_budget: int) -> m.Asking:
    use, assignment = library.own_list(caller), caller.connection.assignment
    return m.Asking(
        use=list(use),
        agreed=[pattern for pattern, is_agreed in use.items() if is_agreed],
        list_budget=list_budget,
        role_is_default=bool(assignment and assignment.default),
    )


def _role(caller: Caller, assigned: Head | None) -> m.KeyRole:
    if assigned:
        return m.KeyRole(status="selected", name=assigned.relative_name)
    if not rules.capable(caller, "agents"):
        return m.KeyRole(status="disabled")
    has_one = caller.connection.assignment
    return m.KeyRole(status="assignment_unavailable" if has_one else "selection_available")


def _can_write(caller: Caller) -> bool:
    admitted = (rules.admitted(caller, name) for name in WRITING_TOOLS)
    return bool(caller.connection.grants) and any(admitted)


def listed(head: Head) -> m.Listed:
    # Include the server's version, so that an upgrade invalidates cached copies.
    source = f"{__version__} {head.id} {head.active} {head.digest} {head.vetted}"
    stamp = hashlib.sha256(source.encode()).hexdigest()[:24]
    return {"type": head.type, "name": head.relative_name, "version": head.active, "stamp": stamp}


def _on_trial(head: Head) -> Json:
    trial = next((each for each in head.trials if each.number == head.active), None)
    return {"trial": True, "proposal": f"{trial.thread}-{trial.revisions}"} if trial else {}
