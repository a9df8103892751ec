"""Who may propose, approve and try what. See docs/review.md."""

from typing import Literal

from apistash.access import library, permissions, rules
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.access.sign_in import login_of
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import Account, Head, Version
from apistash.models.records.proposal import Person, Proposal
from apistash.models.space import Space

# An offerer suggested an item that they cannot read. It is new to them, though a hidden item or
# somebody else's proposal may have its name, so they are told nothing about what is stored there.
Part = Literal["reviewer", "author", "offerer", "in its trial"]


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


def may_suggest_on(principal: Principal, head: Head) -> bool:
    """Whether it may read the active version, and so propose a change to it."""
    if (caller := permissions.as_member(principal)) is None or permissions.manages(
        caller, head.space
    ):
        return True
    return _reads_source(caller, head) and head.exposed and library.may_ask_for(caller, head)


def _reads_source(caller: Caller, head: Head) -> bool:
    """A key with no rights is sent the whole definition only of the types that are synced."""
    return rules.capable(caller, head.type) and bool(caller.rights or KINDS[head.type].synced)


def part_of(principal: Principal, proposal: Proposal, head: Head | None) -> Part | None:
    """What it has to do with a proposal. To somebody with no part, that does not exist."""
    caller = permissions.as_member(principal)
    if caller is None or permissions.manages(caller, proposal.space):
        return "reviewer"
    knows_item = head is not None and may_suggest_on(caller, head)
    if is_author(caller, proposal):
        if knows_item or proposal.space in permissions.known_spaces(caller):
            return "author" if knows_item or not proposal.suggested else "offerer"
    elif head and not proposal.ending and _is_in_trial(caller, proposal, head):
        return "in its trial"
    return None


def _is_in_trial(caller: Caller, proposal: Proposal, head: Head) -> bool:
    served = rules.served(caller, head) if _reads_source(caller, head) else None
    return bool(served and served.active == proposal.version != head.active)


def why_not_approver(principal: Principal, account: Account, proposal: Proposal) -> str | None:
    """Where there is no review, an author who manages the space could have saved it outright."""
    if is_author(principal, proposal) and account.approvals_in(proposal.space):
        return "You wrote some of it, so somebody else must approve it."
    if not permissions.manages(principal, proposal.space):
        return "Only a maintainer of its space or an admin can approve it."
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
