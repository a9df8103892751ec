"""What a Connection gets, and why. It runs the real `bootstrap` and asks the real rules."""

from apistash import Json
from apistash.access import library, pace, reasons, rules
from apistash.access.rules import Caller
from apistash.analysis.tokens import sizes_of
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.services import registry
from apistash.services.admin.session import AdminSession
from apistash.services.admin.standings import ROLE_DELETED
from apistash.services.call import Call
from apistash.services.identity import standing
from apistash.services.people.connections import existing
from apistash.services.people.models import explain as m
from apistash.services.session.bootstrap import BOOTSTRAP
from apistash.store.snapshot import Snapshot


def explain(session: AdminSession, request: m.Explain) -> m.Explanation:
    tenant = session.author.account.tenant

    def why_blocked(snapshot: Snapshot) -> tuple[str | None, bool]:
        connection = existing(session, snapshot, request.connection)
        named = connection.ends_with
        member = snapshot.member(tenant.id, named.name) if named else None
        no_caller = rules.member_left(connection, member) or rules.suspended(member)
        return reasons.why_blocked(connection, member, snapshot.now), no_caller

    def identify(snapshot: Snapshot) -> Caller:
        """The caller as if its key had not expired, so that other problems show too."""
        connection = existing(session, snapshot, request.connection)
        return standing(snapshot, tenant, connection.but(expires=None))

    blocked, no_caller = session.store.read(why_blocked)
    if no_caller:
        return m.Explanation(blocked=blocked)
    call = Call(session.store, identify, notes={})
    blocked = blocked or call.read(_why_stopped)
    answer = None if blocked else _bootstrap(call, request)
    caller, assignment = call.read(lambda snapshot, caller: (caller, _assignment(snapshot, caller)))
    verdicts = [
        _with_asking(caller, head)
        for head in (session.heads(request.type, drafts=True) if request.with_items else ())
        if request.name in _names(head) and (not head.is_draft or rules.served(caller, head))
    ]
    if session.member:  # is told what their Connection sees, and nothing of what it does not
        verdicts = [verdict for verdict in verdicts if not verdict.reasons]
        assignment = assignment if assignment and not assignment.reasons else None
    verdicts.sort(key=lambda verdict: (not verdict.reasons, not verdict.when_asked))
    end = request.skip + request.limit
    return m.Explanation(
        blocked=blocked,
        bootstrap=None if request.sizes_only else answer,
        sizes=sizes_of(answer) if answer and request.sizes_only else None,
        assignment=assignment,
        warnings=[*reasons.idle_settings(caller), *_idle_policy(session, caller)],
        only_what_it_sees=session.member is not None,
        items=verdicts[request.skip : end],
        more_items=len(verdicts[end:]),
    )


def _why_stopped(snapshot: Snapshot, caller: Caller) -> str | None:
    limit = pace.limit_of(caller.connection)
    stop = snapshot.stop(caller.connection.id) if limit else None
    if not (stop and pace.holds(stop, limit, snapshot.now)):
        return None
    return (
        f"It made over {stop.limit:,} calls in a minute, and is stopped until "
        f"{stop.until:%Y-%m-%d %H:%M:%S} UTC. Raising its limit lifts that at once."
    )


def _bootstrap(call: Call, request: m.Explain) -> Json:
    try:
        return registry.run(call, BOOTSTRAP, request.arguments).model_dump(mode="json")
    except Refusal as refusal:
        return refusal.as_json()


def _idle_policy(session: AdminSession, caller: Caller) -> list[str]:
    if not caller.connection.tools:
        return []
    heads = session.heads("tools") if rules.may_have_custom_tools(caller) else ()
    custom = (mcp_name(head.space, head.name) for head in heads if rules.visible(caller, head))
    return reasons.idle_policy(caller, [*registry.governed_tools(), *custom])


def _names(head: Head) -> tuple[str, ...]:
    return "", head.name, head.space.prefix + head.name, f"{head.space.label}/{head.name}"


def _assignment(snapshot: Snapshot, caller: Caller) -> m.Verdict | None:
    if (assignment := caller.connection.assignment) is None:
        return None
    head = snapshot.head_by_id(caller.tenant.id, assignment.id)
    if head and snapshot.header(head.space):
        return _verdict(caller, head)
    return m.Verdict(
        space=assignment.space.label, name=assignment.name, visible_as=None, reasons=[ROLE_DELETED]
    )


def _with_asking(caller: Caller, head: Head) -> m.Verdict:
    """Judges an item, counting one that the caller can ask for as visible.

    Its assigned role needs no asking.
    """
    verdict, assignment = _verdict(caller, head), caller.connection.assignment
    is_its_role = assignment and assignment.id == head.id and not verdict.reasons
    if is_its_role or not library.may_ask_for(caller, head):
        return verdict
    if not (why := reasons.why_asking_is_needed(caller, head)):
        return verdict
    return verdict.but(visible_as=head.relative_name, reasons=[], when_asked=why)


def _verdict(caller: Caller, head: Head) -> m.Verdict:
    served = rules.served(caller, head) or head
    why = reasons.why_hidden(caller, served)
    name = mcp_name(head.space, head.name) if KINDS[head.type].callable else head.relative_name
    return m.Verdict(
        space=head.space.label,
        name=head.name,
        visible_as=None if why else name,
        reasons=why,
        trial=served.active if served.active != head.active else 0,
    )
