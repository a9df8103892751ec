"""Who may propose, approve and try what. See docs/review.md."""

from apistash.access import permissions
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.access.sign_in import login_of
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import Account, Version
from apistash.models.records.proposal import Person, Proposal
from apistash.models.space import Space


def person_of(principal: Principal) -> Person:
    member = principal.connection.member if isinstance(principal, Caller) else None
    return Person(id=principal.person, name=member.name if member else principal.actor)


def require_proposer(principal: Principal, account: Account, space: Space) -> None:
    """Under review, whoever holds a key with no member could approve what they wrote with it."""
    member = permissions.as_member(principal)
    if member and not member.connection.member and account.approvals_in(space):
        raise Refusal(
            "permission_denied",
            "Changes there are reviewed, and a key with no member cannot propose one.",
        )


def is_author(principal: Principal, proposal: Proposal) -> bool:
    return any(author.id == principal.person for author in proposal.authors)


def may_see(principal: Principal, proposal: Proposal) -> bool:
    """Its reviewers, and its authors for as long as they know of its space."""
    if (member := permissions.as_member(principal)) is None or permissions.manages(
        member, proposal.space
    ):
        return True
    return is_author(member, proposal) and proposal.space in permissions.known_spaces(member)


def why_not_approver(principal: Principal, account: Account, proposal: Proposal) -> str | None:
    """Where there is no review, an author who manages the space could have saved it outright."""
    if is_author(principal, proposal) and account.approvals_in(proposal.space):
        return "You wrote some of it, so somebody else must approve it."
    if not permissions.manages(principal, proposal.space):
        return "Only a maintainer of its team or an admin can approve it."
    if permissions.as_member(principal) and KINDS[proposal.type].callable:
        return "Only an admin can approve a Custom Tool, since it can use secrets."
    return None


def require_approver(principal: Principal, account: Account, proposal: Proposal) -> None:
    if why := why_not_approver(principal, account, proposal):
        raise Refusal("permission_denied", why)


def approvals_needed(account: Account, proposal: Proposal) -> int:
    return account.approvals_in(proposal.space) or 1


def approvers(account: Account, proposal: Proposal) -> list[Person]:
    """Those whose approval counts. An author's stops counting when the space gets review."""
    authors = {each.id for each in proposal.authors if account.approvals_in(proposal.space)}
    return [each for each in proposal.approvals if each.id not in authors]


def is_approved(account: Account, proposal: Proposal) -> bool:
    return len(approvers(account, proposal)) >= approvals_needed(account, proposal)


def may_be_an_agent(principal: Principal) -> bool:
    """An agent can run the command on a person's login, so its word is not that person's."""
    return login_of(principal) == "command"


def require_in_person(principal: Principal, path: str) -> None:
    """`path` is the dashboard's page on which the person can do the same."""
    if may_be_an_agent(principal):
        told = "An agent can run commands on your login, so confirm this in the dashboard."
        raise Refusal("needs_browser", told, path=path)


def require_bypasser(principal: Principal) -> None:
    if permissions.as_member(principal):
        raise permissions.only_an_admin("bypass review")


def require_second_person(
    principal: Principal, account: Account, space: Space, version: Version
) -> None:
    """For exposing what an agent saved hidden before its space had review."""
    is_own = version.by in ("", principal.person)
    if is_own and account.approvals_in(space) and permissions.as_member(principal):
        raise Refusal(
            "permission_denied",
            "Changes there are reviewed, so another maintainer or an admin must approve this one.",
        )
