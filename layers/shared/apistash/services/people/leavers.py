"""A member who is leaving: ending their access, and keeping their work."""

from itertools import chain, count, islice

from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.models.records.proposal import Person
from apistash.models.space import Space
from apistash.services.admin import models as m
from apistash.services.admin.session import AdminSession
from apistash.services.content import edits
from apistash.services.people.members import opened_member, teams_named
from apistash.services.review.propose import hand_to_review


def suspend_member(session: AdminSession, request: m.SuspendMember) -> m.Changed:
    member, author = opened_member(session, request), session.author
    if member.suspended == request.suspended:
        return m.Changed(changed=False)
    transaction = author.begin()
    transaction.put(member.but(suspended=request.suspended))
    action = "member.suspend" if request.suspended else "member.resume"
    author.commit(transaction, action, request.user, member.space)
    return m.Changed(changed=True)


def hand_over(session: AdminSession, request: m.HandOver) -> m.HandedOver:
    """Moves one item in each request, with its history, so that a cut loses nothing."""
    own, [team] = opened_member(session, request).space, teams_named(session, [request.team])
    heads = chain.from_iterable(session.store.lists.heads_in(own, type) for type in KINDS)
    if not (found := list(islice(heads, 2))):
        return m.HandedOver(changed=False, moved=[], more=False)
    head, author, proposals = found[0], session.author, []
    name = _free_name(session, head, team)
    if author.account.approvals_in(team):
        owner = Person(id=own.id, name=own.name)
        proposals.append(hand_to_review(author, head, team, name, owner).proposal.id)
    else:
        edits.move(author, head, team, name)
    moved = [f"{head.type}/{name}"]
    return m.HandedOver(changed=True, moved=moved, proposals=proposals, more=len(found) > 1)


def _free_name(session: AdminSession, head: Head, team: Space) -> str:
    """Its own name or, if the team has one of that name, NAME-2, NAME-3 and so on."""

    def is_free(name: str) -> bool:
        return not session.store.read(lambda s: s.holds(head.but(space=team, name=name)))

    stem, dot, suffix = head.name.rpartition(".")
    if not (stem and KINDS[head.type].by_path and "/" not in suffix):
        stem, dot, suffix = head.name, "", ""
    others = (f"{stem[:120]}-{number}{dot}{suffix}" for number in count(2))
    return next(filter(is_free, chain([head.name], others)))
