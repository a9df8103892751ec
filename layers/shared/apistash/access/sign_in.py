"""What a sign-in is given, and who may see or end one. Pure. See docs/sign-in.md."""

from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.models.records.core import Connection, Key, Member, TokenUse
from apistash.models.records.sign_in import Settings


def settled(connection: Connection, settings: Settings, member: Member | None) -> Connection:
    """A sign-in's Connection with the account's settings as they are now. It stores none itself."""
    teams = {team.id for team in member.teams} if member else set()
    roles = (role for role in settings.roles if role.team is None or role.team.id in teams)
    return connection.but(
        capabilities=settings.capabilities,
        tools=settings.tools,
        grants=settings.grants,
        calls_per_minute=settings.calls_per_minute,
        assignment=next((role.agent for role in roles), None),
    )


def key_of(principal: Principal) -> Key | None:
    """The key or token that the principal presented, or that its dashboard session stands for."""
    return next((record for record in principal.proof if isinstance(record, Key)), None)


def login_of(principal: Principal) -> TokenUse:
    """How the principal signed in, or "" for a key.

    Only "browser" shows that a person is there: an agent can run the "command".
    """
    key = key_of(principal)
    return key.use if key else ""


def may_manage_sign_ins(principal: Principal, user: str) -> bool:
    """An admin may see and end anybody's, and a member their own."""
    return principal.role in ("operator", "admin") or own_user(principal) == user


def may_invite(principal: Principal, user: str) -> bool:
    """A member may make a link for their own next browser, but only from a browser.

    Otherwise an agent that can run the command could make itself one, and approve its own work.
    """
    in_person = login_of(principal) == "browser" and own_user(principal) == user
    return principal.role in ("operator", "admin") or in_person


def own_user(principal: Principal) -> str | None:
    """The member whose rights the principal has."""
    if isinstance(principal, Caller) and principal.rights:
        return principal.rights.space.name
    return None
