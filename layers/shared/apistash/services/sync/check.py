"""/v1/sync: says whether anything that a key is served has changed. It also counts what is used."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar, get_args

from pydantic_core import to_json

from apistash import Json, __version__
from apistash.access import library, rules
from apistash.access.reviewers import reviewed_by
from apistash.access.rules import Caller
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.models.records.usage_log import ASKED
from apistash.models.tool_names import WRITING_TOOLS
from apistash.services.call import Call
from apistash.services.log_notes import note_client, note_load
from apistash.services.session.lookup import visible_assignment
from apistash.services.session.served import read_askable, read_served
from apistash.services.session.workflow import CONTENT_WORKFLOW
from apistash.services.sync import check_models as m
from apistash.store.snapshot import Snapshot

T = TypeVar("T")

TYPES: tuple[ContentType, ...] = get_args(m.SyncedType)
# What a caller that lists no `types` is sent. A later type must not be added here.
FIRST_TYPES = ("agents", "rules", "skills", "prompts")


def check(call: Call, request: m.Check) -> m.Unchanged | m.Changed:
    def view(snapshot: Snapshot, caller: Caller) -> tuple[Caller, Head | None, Json, int]:
        header = snapshot.header(caller.tenant.space)
        assigned = visible_assignment(snapshot, caller) if rules.capable(caller, "agents") else None
        reviewed = filter(None, map(snapshot.header, reviewed_by(caller)))
        always_told = {
            "offline_hours": header.offline_hours if header else 0,
            "proposals": sum(each.counts.get("proposals", 0) for each in reviewed),
        }
        return caller, assigned, always_told, header.list_budget if header else 0

    types = [type for type in TYPES if type in (request.types or FIRST_TYPES)]
    read = read_askable if request.can_ask else _read_usual
    (caller, assigned, always_told, list_budget), served = read(call, types, view)
    if request.types:
        left_out = [team.name for team in rules.teams_left_out(caller)]
        always_told["about"] = m.About(version=__version__, teams_left_out=left_out)
    note_client(call.notes, request.client)
    asks = request.can_ask
    heads = {head.id: head for head in served}
    heads |= {assigned.id: assigned} if assigned else {}
    whole: Json = {
        "account": caller.tenant.slug,
        "connection": caller.connection.name,
        "role": _role(caller, assigned),
        "content_workflow": CONTENT_WORKFLOW if _can_write(caller) else None,
        "items": [
            {**listed(head), **_on_trial(head), **(_when_asked(caller, head) if asks else {})}
            for head in heads.values()
        ],
    }
    if asks:
        whole["asking"] = _asking(caller, list_budget)
    state = hashlib.sha256(to_json(whole)).hexdigest()[:32]
    call.notes["status"] = "unchanged" if state == request.state else "changed"
    if assigned:
        call.notes.update(agent=assigned.relative_name, version=assigned.active)
    if state == request.state:
        if request.used:
            _note(call, request.used, heads.values())
        return m.Unchanged(**always_told)
    return m.Changed(state=state, **always_told, **whole)


def _read_usual(
    call: Call, types: Sequence[ContentType], view: Callable[[Snapshot, Caller], T]
) -> tuple[T, list[Head]]:
    """For a program that installs all that it is sent."""
    answer, served = read_served(call, types, view)
    return answer, [head for type in types for head in served[type] if not head.optional]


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


def used(call: Call, request: m.Used) -> m.Noted:
    _note(call, request, read_askable(call, TYPES, lambda *_: None)[1])
    return m.Noted(answered=len(request.items))


def _note(call: Call, report: m.Used, served: Iterable[Head]) -> None:
    """Only what the key is served counts. A laptop's copy may be older, but not newer."""
    by_name = {(head.type, head.relative_name): head for head in served}
    note_client(call.notes, report.client)
    for items, part in ((report.items, ""), (report.asked, ASKED)):
        for item in items:
            if head := by_name.get((item.type, item.name)):
                note_load(call.notes, head.but(active=min(item.version, head.active)), [part])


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
