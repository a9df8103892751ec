"""One proposal in full: its text, how that differs, and who would be served it."""

from apistash.access import review, rules
from apistash.access.review import Part
from apistash.analysis.merge import Clash
from apistash.analysis.weigh import findings_in, tokens_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.evaluation import Evaluation
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.admin.impact_report import standings_where
from apistash.services.admin.session import AdminSession
from apistash.services.review import models as m
from apistash.services.review.decide import is_live, merged
from apistash.services.review.lookup import find, shows_text
from apistash.services.review.offers import steps_for
from apistash.services.review.opened import Open
from apistash.services.review.proposal_views import view_of
from apistash.services.review.trials import trial_of
from apistash.services.versions.compare import between, changes_to_runnable, runnable_in
from apistash.services.versions.load import definition_of, version_of
from apistash.services.versions.merge import readable

# Of a folder's files, this much is read in order to lint it.
LINTED_BYTES = 1_000_000
MOST_NAMED = 500


def show_proposal(session: AdminSession, request: m.OneProposal) -> m.ProposalDetail:
    """Shows a proposal's latest revision, even if the ID is an earlier one's."""
    proposal, head = find(session, request.proposal)
    part = review.part_of(session.principal, proposal, head)
    detail = m.ProposalDetail(proposal=view_of(session, proposal, head), comments=proposal.comments)
    detail = detail.but(evaluations=_evaluations(session, proposal, part))
    if head is None:
        return detail
    found, account = Open(proposal, head), session.author.account
    result = merged(session.store, found) if _needs_merging(detail.proposal) else None
    clashes = result.clashes if result else []
    if not proposal.ending:
        detail = detail.but(
            steps=steps_for(session.principal, account, found, clashes=bool(clashes))
        )
    if part == "offerer":
        shown = _with_text(session, detail, found) if shows_text(proposal, part) else detail
        return shown.but(exposed_after=not proposal.ending)
    if part == "reviewer" or (part == "author" and not proposal.suggested):
        detail = detail.but(audience=_audience(session, found, with_names=part == "reviewer"))
    if proposal.deletes:
        return detail.but(audience=None) if proposal.ending else detail
    return _with_text(session, detail, found).but(
        sharing=found.sharing,
        in_git=(head.managed or head.in_space_file) and "applied" not in proposal.settings,
        exposed_before=head.exposed,
        exposed_after=found.exposes,
        clashes=list(map(_clash, clashes)),
        live_already=bool(result and is_live(found, result)),
    )


def _evaluations(session: AdminSession, proposal: Proposal, part: Part | None) -> list[Evaluation]:
    """The evaluations that this person may read.

    A model's answer can quote the proposed version, so only authors and reviewers get any. It can
    also quote the runner's own files, if the proposal told it to. So an author who is no reviewer
    gets the answers of their own runs alone.
    """
    if part != "author":
        return proposal.evaluations if part == "reviewer" else []
    reader = review.person_of(session.principal).name
    return [it if it.author == reader else it.without_answers() for it in proposal.evaluations]


def _needs_merging(view: m.ProposalView) -> bool:
    return view.outdated and not view.deletes


def _with_text(session: AdminSession, detail: m.ProposalDetail, found: Open) -> m.ProposalDetail:
    """Adds all that follows from the proposed version and the one that it changes."""
    proposal, head = found
    after = definition_of(session.store, head, proposal.version)
    before = definition_of(session.store, head, proposal.base) if proposal.base else None
    findings = findings_in(after, _files(session, head, after))[:100]
    upstream = version_of(session.store, head, proposal.version).upstream
    was = version_of(session.store, head, proposal.base).upstream if upstream and before else None
    return detail.but(
        definition=after.as_json(),
        differences=between(session, head, before, after),
        tokens_before=before and tokens_of(before),
        tokens_after=tokens_of(after),
        findings=[each.model_dump() for each in findings],
        upstream=upstream,
        upstream_caveats=upstream.caveats(after.digest(), was) if upstream else [],
        runnable=(runs := runnable_in(session, head, after)),
        runnable_changes=changes_to_runnable(session, head, proposal.base, after, runs),
    )


def _clash(clash: Clash) -> m.ClashView:
    in_text_file = clash.place[0] == "files" and isinstance(clash.ours, str)
    return m.ClashView(
        place=" ".join(clash.place),
        steps=list(clash.place),
        text_file=clash.place[1] if in_text_file else None,
        proposed=readable(clash.if_ours),
        active=readable(clash.if_theirs),
    )


def _files(session: AdminSession, head: Head, definition: Definition) -> dict[str, bytes]:
    if not isinstance(definition, Folder):
        return {}
    wanted, room = [definition.main_file], LINTED_BYTES
    for file in definition.files:
        if file != definition.main_file and file.size <= room:
            wanted.append(file)
            room -= file.size
    contents = session.store.files.read(head.id, wanted)
    return {file.path: content for file, content in zip(wanted, contents, strict=True)}


def _audience(session: AdminSession, found: Open, *, with_names: bool) -> m.Audience:
    head = found.head
    everybody = (each.caller() for each in standings_where(session, lambda _: True))
    callers = [
        c for c in everybody if rules.can_name(c, head.space) and rules.capable(c, head.type)
    ]
    served = [each.connection for each in callers]
    trying = [
        c.connection for c in callers if (t := rules.trial_for(c, head)) and t is trial_of(found)
    ]
    names = sorted({each.member.name if each.member else f"key {each.name}" for each in trying})
    return m.Audience(
        connections=len(served),
        people=len({each.member for each in served if each.member}),
        assigned=sum(1 for each in served if each.assignment and each.assignment.id == head.id),
        people_on_trial=len({each.member for each in trying if each.member}),
        in_trial=names[:MOST_NAMED] if with_names else [],
    )
