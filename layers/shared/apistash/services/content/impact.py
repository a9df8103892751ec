"""What deleting, hiding or renaming an item breaks, and what saving one lets run."""

from dataclasses import replace

from apistash.access import reasons, review, rules
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.kinds import KINDS, ROLE_TYPES
from apistash.models.records.core import DELETED_ITEMS_STAY, Head
from apistash.models.space import Space
from apistash.services.admin.actors import label_of
from apistash.services.admin.impact_report import Report, standings_where
from apistash.services.admin.session import AdminSession
from apistash.services.content import askers, deletion, exposure
from apistash.services.content.joins import joined_to
from apistash.services.content.lookup import existing_item, find_item
from apistash.services.content.models import items as m
from apistash.services.content.models.deletion import DeleteContent
from apistash.services.content.views import views_of
from apistash.services.versions.compare import runnable_in
from apistash.services.versions.load import definition_of


def delete(session: AdminSession, request: DeleteContent) -> Report:
    head = existing_item(session, request)
    report = deleting(session, head, purge=request.purge)
    if deletion.is_proposed(session, request, head):
        report.summary = f"Propose to delete the {KINDS[head.type].noun} {_named(head)}"
        told = "This only makes a proposal. Once that is approved and published:"
        report.found.insert(0, ("deletes", told, []))
    return report


def deleting(session: AdminSession, head: Head, *, purge: bool, by_thread: str = "") -> Report:
    """Reports a deletion. `by_thread` names the proposal that asks for it, if any."""
    report = _losing(session, "Delete", head, None)
    if purge:
        _say_erased(report, head)
    else:
        days = DELETED_ITEMS_STAY.days
        report.say("deletes", f"It is kept for {days} days, in which it can be undeleted.")
    on_trial = {trial.thread for trial in head.trials}
    others = (each for each in session.store.lists.proposals_on(head) if each.thread != by_thread)
    names = (
        f"{each.id} by {each.authors[0].name}{' (on trial)' if each.thread in on_trial else ''}"
        for each in others
        if review.part_of(session.principal, each, head)
    )
    report.name("closes proposals", "These proposals are closed, and their trials end:", names)
    report.returns(head.managed or head.in_space_file)
    return report


def purge(session: AdminSession, request: m.OneItem) -> Report:
    head = deletion.deleted_item(session, request).head
    report = Report(f"Erase the deleted {KINDS[head.type].noun} {_named(head)}", head.id)
    _say_erased(report, head)
    return report


def _say_erased(report: Report, head: Head) -> None:
    versions = f"All its {head.latest:,} versions are" if head.latest > 1 else "Its one version is"
    report.say("erases", f"{versions} erased. This cannot be undone.")


def approve(session: AdminSession, request: m.ReviewContent) -> Report:
    """Reports nothing, but refuses whoever may not approve, so that a page can check first."""
    head = existing_item(session, request, request.version)
    if request.version == head.active:
        exposure.require_approver(session, head)
    return Report("", head.id)


def expose(session: AdminSession, request: m.ExposeContent) -> Report:
    head = existing_item(session, request)
    if request.exposed or not head.exposed:
        return Report("", head.id)
    return _losing(session, "Hide", head, head.but(exposed=False))


def set_sharing(session: AdminSession, request: m.SetContent) -> Report:
    head = existing_item(session, request)
    changed = exposure.sharing(session, head.type, head.space, head, request)
    report = Report(f"Take the {KINDS[head.type].noun} {_named(head)} out of the library", head.id)
    askers.report_losers(report, session, head, head.but(**changed))
    return report


def rename(session: AdminSession, request: m.RenameContent) -> Report:
    head = existing_item(session, request)
    model_of(head.type).check_name(request.new_name)
    renamed = head.but(name=request.new_name)
    report = _losing(session, "Rename", head, renamed)
    if report.found and KINDS[head.type].callable:
        told = f"Its name becomes {mcp_name(head.space, renamed.name)}: put that in their policies."
        report.say("breaks tool", told)
    if renamed != head:
        report.returns(head.managed or head.in_space_file)
    return report


def put(session: AdminSession, request: m.PutContent) -> Report:
    """Warns of what a save lets run, since it counts as approval, and of mistaken role patterns."""
    space, head = find_item(session, request)
    report = Report(f"Save the {KINDS[request.type].noun} {request.name}", head.id if head else "")
    if head and not views_of(session, [head])[0].vetted:
        told = f"Nobody has approved version {head.active}. What you keep of these will then run:"
        parts = runnable_in(session, head, definition_of(session.store, head))
        report.name("runs on laptops", told, parts)
    if KINDS[request.type].joins_roles and space.prefix:
        told = (
            "A role's name without a prefix means the organization's Agent. For this space's own:"
        )
        meant = _roles_meant_otherwise(session, request, space, head)
        report.name("changes rules", told, (f"write {space.prefix}{n}, not {n}" for n in meant))
    return report


def _roles_meant_otherwise(
    session: AdminSession, request: m.PutContent, space: Space, old: Head | None
) -> set[str]:
    """A Rule's new role patterns that miss a role of its own space only for lack of its prefix."""
    patterns = model_of(request.type).parse(request.definition).as_json()["agents"]
    before = definition_of(session.store, old).as_json()["agents"] if old else []
    if not (new := [each for each in patterns if each not in before]):
        return set()
    roles = (role for type in ROLE_TYPES for role in session.store.lists.heads_in(space, type))
    missed = [role.name for role in roles if not rules.joins(patterns, role.relative_name)]
    return {each for each in new if any(rules.joins([each], name) for name in missed)}


def _losing(session: AdminSession, verb: str, head: Head, after: Head | None) -> Report:
    kind = KINDS[head.type]
    report = Report(f"{verb} the {kind.noun} {_named(head)}", head.id)
    askers.report_losers(report, session, head, after)
    if kind.role:
        assigned = standings_where(session, lambda c: c.assignment and c.assignment.id == head.id)
        report.roles_lost(assigned, lambda each: replace(each, role=after))
    if kind.role and after and after.name != head.name:
        old, new = ({_named(rule) for rule in joined_to(session, each)} for each in (head, after))
        report.name("changes rules", "These Rules no longer join it:", old - new)
        report.name("changes rules", "These Rules begin to join it:", new - old)
    if kind.joins_roles and head.exposed and not (after and after.exposed):
        agents = map(_named, joined_to(session, head))
        report.name("changes rules", "It no longer joins these Agents:", agents)
    if kind.callable:
        callers = (each.caller() for each in standings_where(session, lambda each: each.tools))
        losers = (
            label_of(caller.connection)
            for caller in callers
            if not reasons.why_hidden(caller, head)
            and (after is None or reasons.why_hidden(caller, after))
        )
        report.name("breaks tool", "These Connections can no longer call it:", losers)
    return report


def _named(head: Head) -> str:
    return f"{head.space.label}/{head.name}"
