"""Suspending a member, which ends their access and keeps what they own."""

from apistash.services.admin import models as m
from apistash.services.admin.session import AdminSession
from apistash.services.people.members import opened_member


def suspend_member(session: AdminSession, request: m.SuspendMember) -> m.Changed:
    member, author = opened_member(session, request), session.author
    if member.suspended == request.suspended:
        return m.Changed(changed=False)
    transaction = author.begin()
    transaction.put(member.but(suspended=request.suspended))
    action = "member.suspend" if request.suspended else "member.resume"
    author.commit(transaction, action, request.user, member.space)
    return m.Changed(changed=True)
