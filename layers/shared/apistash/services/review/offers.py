"""Lists the steps to offer a person on an open proposal. Each operation still authorizes."""

from apistash.access import permissions, review
from apistash.access.principals import Principal
from apistash.models.kinds import KINDS
from apistash.models.records.core import Account
from apistash.models.records.proposal import Proposal
from apistash.services.review.models import Step
from apistash.services.review.opened import Open
from apistash.services.review.trials import can_be_served, trial_of


def steps_for(who: Principal, account: Account, found: Open, *, clashes: bool) -> list[Step]:
    """Leaves out approving an outdated proposal, since updating it would drop the approval."""
    proposal, head = found
    manages, trial = permissions.manages(who, proposal.space), trial_of(found)
    current, approved = not found.outdated, review.is_approved(account, proposal)
    ready = approved and current
    part, is_author = review.part_of(who, proposal, head), review.is_author(who, proposal)
    offered: dict[Step, object] = {
        "comment": True,
        "approve": current and can_approve(who, account, proposal),
        "reject": manages,
        "withdraw": is_author,
        "revise": manages and not proposal.deletes,
    }
    if part in ("reviewer", "author") and who.role != "connection":
        can_try = may_try_on_oneself(who, found) and (ready or not KINDS[head.type].callable)
        offered |= {
            "evaluate": current and KINDS[head.type].synced,
            "update": not current and not clashes,
            "publish": ready,
            "bypass": current and not approved and not permissions.as_member(who),
            "try": can_try and can_be_served(found) and not (trial and who.person in trial.people),
            "widen": ready and can_be_served(found) and may_widen(who, found),
            "stop": trial,
        }
    return [step for step, is_offered in offered.items() if is_offered]


def can_approve(who: Principal, account: Account, proposal: Proposal) -> bool:
    """Whether they may approve this revision, and have not done so yet."""
    has_approved = any(each.id == who.person for each in proposal.approvals)
    return not (has_approved or review.why_not_approver(who, account, proposal))


def may_try_on_oneself(who: Principal, found: Open) -> bool:
    """Whether they could be served a trial of this proposal.

    The operator has no Connection. Somebody outside the team is served only the active version.
    """
    member = permissions.as_member(who)
    is_outsider = member and found.proposal.space not in permissions.known_spaces(member)
    return who.role != "operator" and not is_outsider


def may_widen(who: Principal, found: Open) -> bool:
    return permissions.manages(who, found.proposal.space) or not found.proposal.suggested
