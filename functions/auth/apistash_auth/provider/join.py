"""Finds or makes the member for whom the provider vouched, and brings their teams up to date."""

from apistash.models.errors import Refusal, restore_unfinished
from apistash.models.records import core as r
from apistash.models.records.sign_in import Settings, Subject
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.store import sign_ins
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot
from apistash_auth.provider.claims import Vouched
from apistash_auth.site import Realm, Site


def admit(site: Site, realm: Realm, vouched: Vouched) -> r.Member:
    """Returns the member if nothing had to change. Otherwise it writes, and raises `Stale`."""
    old, subject = site.store.read(lambda snapshot: _find(snapshot, realm, vouched))
    space = Space(account=realm.id, id=r.new_id(), kind="user", name=vouched.email)
    member = old or r.Member(space=space)
    teams = _teams(site, realm.settings, member, vouched.groups)
    new = member.in_teams(teams).but(identity=vouched.identity)
    if old and new == old:
        return old
    author = Author(site.store, realm.account, "provider", (realm.settings,), person=new.space)
    transaction = author.begin()
    transaction.put(new, Subject.of(new).but(revision=subject.revision if subject else ""))
    if old is None:
        transaction.check(r.Removed(account=realm.id, user=vouched.email))
        transaction.put(r.Header(space=new.space))
        author.use(transaction, {"members": 1})
    author.commit(
        transaction,
        "member.update" if old else "member.create",
        new.space.name,
        new.space,
        teams=[team.name for team in teams],
        joined=[team.name for team in teams if team not in member.teams],
        left=[team.name for team in member.teams if team not in teams],
        bound=member.identity != new.identity,
    )
    raise Stale


def _find(
    snapshot: Snapshot, realm: Realm, vouched: Vouched
) -> tuple[r.Member | None, Subject | None]:
    """The member, or None for somebody who may join. Anybody else is refused."""
    if snapshot.restore():
        raise restore_unfinished()
    subject = sign_ins.subject(snapshot, realm.id, vouched.identity)
    bound = subject and snapshot.member(realm.id, subject.member.name)
    if bound and bound.identity == vouched.identity:
        return bound, subject
    if not (email := vouched.email):
        raise _refused("Your company's provider did not give your e-mail address.")
    member = sign_ins.member_called(snapshot, realm.id, email)
    provisioned = bool(member and member.provisioned and vouched.verified_if_provisioned)
    if not (vouched.verified or provisioned):
        raise _refused(f"Your company's provider has not verified the address {email}.")
    if member and member.scim_names and email not in member.scim_names:
        raise _refused(f"{email} is another member's former address. Ask an admin.")
    if member and member.identity.startswith(f"{realm.settings.issuer} "):
        raise _refused(
            f"{email} belongs to another of the provider's users here. "
            "If that was you, an admin can run `apistash sign-in unbind`."
        )
    # Somebody who was removed stays out, even under a new address.
    leads = (subject, sign_ins.alias(snapshot, realm.id, email))
    addresses = {email, *(each.member.name for each in leads if each)}
    removed = [snapshot.was_removed(realm.id, each) for each in addresses]
    if member is None and (any(removed) or email.rpartition("@")[2] not in realm.settings.domains):
        raise _refused(f"{email} is not a member of this account. Ask an admin to add you.")
    return member, subject


def _teams(
    site: Site, settings: Settings, member: r.Member, groups: frozenset[str] | None
) -> list[Space]:
    """The teams that `groups` maps are the provider's to say. The member keeps all others."""
    if groups is None:
        return member.teams
    given = {settings.teams[at] for group, at in settings.groups.items() if group in groups}
    existing = site.store.lists.existing(given)
    kept = {team for team in member.teams if team not in settings.teams}
    teams = kept | {team for team in given if team.id in existing}
    return member.teams if teams == set(member.teams) else sorted(teams, key=lambda t: t.name)


def _refused(cause: str) -> Refusal:
    return Refusal("permission_denied", cause)
