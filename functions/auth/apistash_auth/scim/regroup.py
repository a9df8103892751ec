"""Writes a change to a group: its own record, and the groups and teams of its members.

A large group takes many transactions. They are ordered so that sending the request again finishes
whatever a cut left undone.
"""

from dataclasses import replace

from scim2_models import SCIMException

from apistash.models.errors import Refusal
from apistash.models.records.core import Member
from apistash.models.records.sign_in import Group, Groups
from apistash.models.space import Space
from apistash.services.people.groups import Grouping, write_members
from apistash.store.failures import Stale, until_settled
from apistash_auth.scim.call import Call
from apistash_auth.scim.membership import Membership
from apistash_auth.scim.user_ids import id_of, members_with

MAX_GROUPS_BYTES = 100_000
MAX_GROUPS_OF_MEMBER = 100

Changes = list[tuple[Member, Member]]


class Unfinished(SCIMException):
    status = 503
    _default_detail = "Some of the members have been changed. Send the request again for the rest."


def regroup(
    call: Call, as_read: Groups, old: Group | None, new: Group | None, membership: Membership
) -> None:
    """`old` is None for a group that is being made, and `new` for one that is being deleted."""
    before = Grouping.read(call.author)
    if before.sent != as_read:
        raise Stale
    groups = [new if each == old else each for each in as_read.groups] if old else None
    sent = as_read.but(groups=list(filter(None, groups or [*as_read.groups, new])))
    if len(sent.as_bytes()) > max(MAX_GROUPS_BYTES, len(as_read.as_bytes())):
        raise Refusal("capacity_exceeded", "There are too many groups. Send only those in use.")
    group, after = new or old, replace(before, sent=sent)
    assert group is not None
    had, has = (before.teams_of(each) if each else set() for each in (old, new))
    everybody = old is not None and (membership.whole or had != has)
    changes = _changes(call, after, group, membership, had | has, everybody)
    if old:
        _write(call, as_read, group, changes)
    elif changes:
        # A new group is stored first, and marked. The request then runs again, to add its members.
        sent = as_read.but(groups=[*as_read.groups, group.but(unfinished=True)])
    if new != old:
        transaction = call.author.begin()
        transaction.put(sent)
        action = "update" if old and new else "create" if new else "delete"
        teams = sorted(team.name for team in has)
        entry = call.author.entry(f"group.{action}", group.name, None)
        only_finished = old is not None and old.but(unfinished=False) == new
        details = {"teams": teams, "was": old and old.name}
        transaction.commit(None if only_finished else entry.but(details=details))
    if changes and not old:
        raise Stale
    if old and had != has:  # somebody may have joined while its team was being changed
        _settle(call, group, membership, had | has, everybody)


def _settle(
    call: Call, group: Group, membership: Membership, teams: set[Space], everybody: bool
) -> None:
    """Updates the members once more.

    It does its own retries, because a retry of the whole request would find the group already
    changed.
    """

    def settle() -> None:
        fresh = Call.authenticated(call.site, call.deadline)
        now = Grouping.read(fresh.author)
        _write(fresh, now.sent, group, _changes(call, now, group, membership, teams, everybody))

    until_settled(settle)


def _changes(
    call: Call,
    grouping: Grouping,
    group: Group,
    membership: Membership,
    teams: set[Space],
    everybody: bool,
) -> Changes:
    """The members to change, as (old, new). An unknown User is skipped, so the rest go on."""
    lists, changes = call.store.lists, []
    for old in lists.members(call.account) if everybody else members_with(call, membership.named):
        was_in, named = group.id in old.scim_groups, membership.named.get(id_of(old))
        if old.scim_deleted or (named is None and not was_in):
            continue
        ids = set(old.scim_groups) - {group.id}
        if named or (named is None and not membership.whole):
            ids.add(group.id)
        if (new := grouping.placed(old, ids, teams)) != old:
            changes.append((old, new))
        if len(new.scim_groups) > MAX_GROUPS_OF_MEMBER:
            told = f"{old.space.name} is already in {MAX_GROUPS_OF_MEMBER} groups, the limit."
            raise Refusal("capacity_exceeded", told)
    # Those who lose a team go first, in case the time runs out.
    return sorted(changes, key=lambda pair: set(pair[0].teams) <= set(pair[1].teams))


def _write(call: Call, as_read: Groups, group: Group, changes: Changes) -> None:
    if write_members(call.author, as_read, changes, call.deadline, group=group.name) < len(changes):
        raise Unfinished
