"""A person's own list of what to sync, which every laptop of theirs follows."""

from apistash.access.rules import Caller
from apistash.models.errors import Refusal
from apistash.models.patterns import MOST_PATTERNS
from apistash.services.admin.session import AdminSession
from apistash.services.library.models import ChangeList, OwnList
from apistash.store.failures import Stale


def change(session: AdminSession, request: ChangeList) -> OwnList:
    """Any key of a member may, but only one with their rights agrees to what can run."""
    caller = session.principal
    if not isinstance(caller, Caller) or (person := caller.connection.member) is None:
        if request.add or request.remove:
            raise Refusal(
                "invalid_params", "This key is no member's, so it has no list of its own."
            )
        return OwnList(use=[], changed=False)
    member = session.store.read(lambda snapshot: snapshot.member(person.account, person.name))
    if member is None:
        raise Stale
    use = {each: agreed for each, agreed in member.use.items() if each not in request.remove}
    use |= {each: use.get(each) or caller.rights is not None for each in request.add}
    if len(use) > MOST_PATTERNS:
        told = f"Your list may have {MOST_PATTERNS} entries. Remove some, or use a pattern."
        raise Refusal("limit_exceeded", told)
    if use != member.use:
        transaction = session.author.begin()
        transaction.put(member.but(use=use))
        details = request.given("add", "remove")
        session.author.commit(transaction, "member.use", person.name, person, **details)
    return OwnList(use=list(use), changed=use != member.use)
