"""Finds or makes the member for whom the provider vouched, and brings their teams up to date."""

from apistash.models.errors import Refusal, restore_unfinished
from apistash.models.records import core as r
from apistash.models.records.sign_in import Subject
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.people.groups import Grouping, moves
from apistash.store import sign_ins
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot
from apistash.store.transaction import Transaction
from apistash_auth.provider.claims import Listed, Vouched, groups_claims
from apistash_auth.site import Realm, Site


def admit(site: Site, realm: Realm, vouched: Vouched) -> r.Member:
    """Returns the member for a sign-in.

    If the member must be created or changed, it writes that and raises `Stale`, so that the sign-in
    starts again from the new records.
    """
    old, subject = site.store.read(lambda snapshot: _find(snapshot, realm, vouched))
    space = Space(account=realm.id, id=r.new_id(), kind="user", name=vouched.email)
    member = old or r.Member(space=space)
    new = member
    if member.identity != vouched.identity:
        new = member.but(identity=vouched.identity, groups_claim="")
    author = _author(site, realm, member)
    new = _placed(author, new, vouched.groups)
    if old and new == old:
        return old
    transaction = author.begin()
    transaction.put(new, Subject.of(new).but(revision=subject.revision if subject else ""))
    if old is None:
        transaction.check(r.Removed(account=realm.id, user=vouched.email))
        transaction.put(r.Header(space=new.space))
        author.use(transaction, {"members": 1})
    _commit(author, transaction, member, new)
    raise Stale


def follow(site: Site, user: str, identity: str, groups: Listed | None) -> None:
    """Brings the teams of a member who is already signed in up to date."""
    realm = site.realm()
    old = realm and site.store.read(lambda snapshot: snapshot.member(realm.id, user))
    if not (realm and old and old.identity == identity):
        return
    author = _author(site, realm, old)
    if (new := _placed(author, old, groups)) != old:
        transaction = author.begin()
        transaction.put(new)
        _commit(author, transaction, old, new)


def _author(site: Site, realm: Realm, member: r.Member) -> Author:
    return Author(site.store, realm.account, "provider", (realm.settings,), person=member.space)


def _commit(author: Author, transaction: Transaction, old: r.Member, new: r.Member) -> None:
    entry = author.entry(
        f"member.{'update' if old.revision else 'create'}", new.space.name, new.space
    )
    transaction.commit(entry.but(details=moves(old, new) | {"bound": old.identity != new.identity}))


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
    if not (email := vouched.email or _provisioned_login(snapshot, realm, vouched)):
        raise _refused("Your company's provider did not give your e-mail address.")
    member = sign_ins.member_called(snapshot, realm.id, email)
    provisioned = bool(member and member.provisioned and vouched.verified_if_provisioned)
    if not (vouched.verified or provisioned):
        raise _refused(
            f"Your company's provider has not verified the address {email}. Verify it there. Or, "
            "if people cannot choose their own address there, an admin can set "
            "`trust_email: true` under `sign_in`."
        )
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


def _provisioned_login(snapshot: Snapshot, realm: Realm, vouched: Vouched) -> str:
    """The person's login name, if SCIM made a member by that name. It never makes a new member."""
    login = vouched.login
    member = sign_ins.member_called(snapshot, realm.id, login) if login else None
    return login if member and login in member.scim_names else ""


def _placed(author: Author, member: r.Member, groups: Listed | None) -> r.Member:
    """Sets the member's teams from their groups. Teams that no group maps to are left alone."""
    if groups is None:
        return member
    grouping = Grouping.read(author)
    settings = grouping.settings
    # Providers omit an empty list. A missing claim means no groups only if an earlier token had it.
    if not (groups.claim or member.groups_claim in groups_claims(settings)):
        return member
    given = grouping.teams_listed(groups.names)
    if author.account.scim_hash:
        # SCIM never sends a membership twice, so only SCIM takes away what it gave.
        given |= grouping.teams_given(member.scim_groups)
    teams = set(member.teams) - set(settings.teams) | given
    if teams != set(member.teams):
        member = member.in_teams(sorted(teams, key=lambda team: team.name))
    return member.but(groups_claim=groups.claim)


def _refused(cause: str) -> Refusal:
    return Refusal("permission_denied", cause)
