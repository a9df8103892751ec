"""Proposals as their authors and reviewers see them. To anybody else they do not exist."""

from itertools import islice
from typing import Literal

from apistash.access import review, rules
from apistash.analysis.merge import Clash
from apistash.analysis.weigh import findings_in, tokens_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.errors import Refusal
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.admin.impact_report import standings_where
from apistash.services.admin.session import AdminSession, no_such
from apistash.services.review import format_2
from apistash.services.review import models as m
from apistash.services.review.decide import is_live, merged
from apistash.services.review.offers import steps_for
from apistash.services.review.propose import Open
from apistash.services.review.trials import trial_of
from apistash.services.versions.compare import between, changes_to_runnable, runnable_in
from apistash.services.versions.load import definition_of
from apistash.services.versions.merge import readable
from apistash.store.snapshot import Snapshot

# Of a folder's files, this much is read in order to lint it.
LINTED_BYTES = 1_000_000


def find(session: AdminSession, id: str) -> tuple[Proposal, Head | None]:
    """The latest revision of a proposal, open or closed, and its item unless that has gone."""
    account, thread = session.account_id, id.partition("-")[0]

    def view(snapshot: Snapshot) -> tuple[Proposal, Head | None]:
        found = snapshot.proposal(account, thread) or snapshot.proposal(
            account, thread, closed=True
        )
        if not (
            found and review.may_see(session.principal, found) and snapshot.header(found.space)
        ):
            raise no_such("proposal", id)
        return found, snapshot.head_by_id(account, found.item_id, drafts=True)

    return session.store.read(view)


def open_proposal(session: AdminSession, id: str) -> Open:
    """Refuses unless exactly this revision is open."""
    proposal, head = find(session, id)
    if proposal.ending or head is None:
        raise Refusal("version_conflict", f"It has been {proposal.ending or 'closed'}.")
    if proposal.id != id:
        raise Refusal("version_conflict", f"It has been revised. Read {proposal.id} first.")
    return Open(proposal, head)


def list_proposals(session: AdminSession, request: m.ListProposals) -> m.Proposals:
    lists, account = session.store.lists, session.account_id
    format_2.convert_all(session.store, session.author.account)
    wanted = (
        each
        for each in lists.proposals(account, request.cursor, closed=request.closed)
        if review.may_see(session.principal, each) and request.space in (None, each.space.label)
    )
    found = list(islice(wanted, request.limit + 1))
    page = found[: request.limit]
    spaces = lists.existing(each.space for each in page)
    pointers = lists.pointers_to(account, (each.item_id for each in page))
    heads = lists.heads_at(pointers.values())
    views = [view_of(session, p, heads.get(p.item_id)) for p in page if p.space.id in spaces]
    return m.Proposals(items=views, next_cursor=page[-1].thread if len(found) > len(page) else None)


def show_proposal(session: AdminSession, request: m.OneProposal) -> m.ProposalDetail:
    """An earlier revision's ID shows the latest one."""
    proposal, head = find(session, request.proposal)
    detail = m.ProposalDetail(proposal=view_of(session, proposal, head), comments=proposal.comments)
    if head is None:
        return detail
    if proposal.deletes:
        steps = steps_for(
            session.principal, session.author.account, Open(proposal, head), clashes=False
        )
        audience = _audience(session, head, proposal.version).but(people_on_trial=0)
        return detail if proposal.ending else detail.but(steps=steps, audience=audience)
    store = session.store
    after = definition_of(store, head, proposal.version)
    before = definition_of(store, head, proposal.base) if proposal.base else None
    found, account = Open(proposal, head), session.author.account
    result = merged(store, found) if detail.proposal.outdated else None
    clashes = result.clashes if result else []
    steps = steps_for(session.principal, account, found, clashes=bool(clashes))
    return detail.but(
        steps=[] if proposal.ending else steps,
        sharing=found.sharing,
        exposed_before=head.exposed,
        exposed_after=bool(proposal.settings.get("exposed", head.exposed or head.is_draft)),
        definition=after.as_json(),
        differences=between(session, head, before, after),
        clashes=list(map(_clash, clashes)),
        live_already=bool(result and is_live(found, result)),
        tokens_before=before and m.Tokens(**dict(tokens_of(before))),
        tokens_after=m.Tokens(**dict(tokens_of(after))),
        findings=[
            each.model_dump() for each in findings_in(after, _files(session, head, after))[:100]
        ],
        runnable=(runs := runnable_in(session, head, after)),
        runnable_changes=changes_to_runnable(session, head, proposal.base, after, runs),
        audience=_audience(session, head, proposal.version),
    )


def view_of(session: AdminSession, proposal: Proposal, head: Head | None) -> m.ProposalView:
    account, who = session.author.account, session.principal
    found = Open(proposal, head) if head and not proposal.ending else None
    state: Literal["open", "approved"] = (
        "approved" if review.is_approved(account, proposal) else "open"
    )
    has_approved = any(each.id == who.person for each in proposal.approvals)
    can_approve = not (has_approved or review.why_not_approver(who, account, proposal))
    # Somebody who asks for review of their own text means another person's.
    is_asked = can_approve and (proposal.by_model or not review.is_author(who, proposal))
    return m.ProposalView(
        id=proposal.id,
        type=proposal.type,
        space=proposal.space.label,
        name=head.name if head else proposal.name,
        author=proposal.authors[0].name,
        authors=[each.name for each in proposal.authors],
        state=proposal.ending or state,
        deletes=proposal.deletes,
        purges=proposal.purges,
        version=proposal.version,
        base=proposal.base,
        outdated=bool(found and found.outdated),
        approvals=[each.name for each in review.approvers(account, proposal)],
        approvals_needed=review.approvals_needed(account, proposal),
        trial=_trial(found) if found else None,
        note=proposal.note,
        at=proposal.at,
        comment_count=len(proposal.comments),
        yours=review.is_author(who, proposal),
        awaits_you=bool(found and state == "open" and is_asked),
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


def _trial(found: Open) -> m.TrialView | None:
    if (trial := trial_of(found)) is None:
        return None
    return m.TrialView(
        people=list(trial.people.values()),
        teams=[t.name for t in trial.teams],
        percent=trial.percent,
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


def _audience(session: AdminSession, head: Head, version: int) -> m.Audience:
    everybody = (each.caller() for each in standings_where(session, lambda _: True))
    callers = [
        c for c in everybody if rules.can_name(c, head.space) and rules.capable(c, head.type)
    ]
    served = [each.connection for each in callers]
    trying = (c for c in callers if (now := rules.served(c, head)) and now.active == version)
    return m.Audience(
        connections=len(served),
        people=len({each.member for each in served if each.member}),
        assigned=sum(1 for each in served if each.assignment and each.assignment.id == head.id),
        people_on_trial=len({each.person for each in trying if each.connection.member}),
    )
