"""Moves a member's private content to a team. It arrives hidden, or as proposals."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from apistash import Json
from apistash.access import rules
from apistash.models.definitions.rule import MAX_ROLE_PATTERNS
from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.models.records.proposal import Person
from apistash.models.space import Space
from apistash.services.admin.impact_report import Report, standings_where
from apistash.services.admin.session import AdminSession, teams_named
from apistash.services.people.members import opened_member
from apistash.services.people.models import accounts as m
from apistash.services.review.propose import hand_to_review
from apistash.services.versions import edits
from apistash.services.versions.load import definition_of


class Move(NamedTuple):
    head: Head
    # As it will be in the team's space.
    arrived: Head


def hand_over(session: AdminSession, request: m.HandOver) -> m.HandedOver:
    """Moves one item in each request, with its history, so that a cut loses nothing."""
    own, [team] = opened_member(session, request).space, teams_named(session, [request.team])
    private = _private(session, own)
    if not (moves := _moves(session, private, team, request.items)):
        return m.HandedOver(changed=False, moved=[], more=False)
    (head, arrived), author, proposals = moves[0], session.author, []
    if KINDS[head.type].role:
        _keep_rules_beside(session, private, moves[0])
    if KINDS[head.type].joins_roles:
        head = _without_private_roles(session, head)
    if author.account.approvals_in(team):
        owner = Person(id=own.id, name=own.name)
        proposals.append(hand_to_review(author, head, team, arrived.name, owner).proposal.id)
    else:
        edits.move(author, head, team, arrived.name)
    return m.HandedOver(
        changed=True,
        moved=[_typed(arrived)],
        renamed={_typed(head): arrived.name} if arrived.name != head.name else {},
        proposals=proposals,
        more=len(moves) > 1,
    )


def impact(session: AdminSession, request: m.HandOver) -> Report:
    own, [team] = opened_member(session, request).space, teams_named(session, [request.team])
    report = Report(f"Hand the content of {request.user} to the team {team.name}", own.id)
    private = _private(session, own)
    moves = _moves(session, private, team, request.items)
    arrive = (
        "as proposals, which its maintainers review"
        if session.author.account.approvals_in(team)
        else "hidden, until a maintainer or an admin exposes them"
    )
    told = f"These stop being private, with all their versions. They arrive {arrive}:"
    report.name("shares", told, (_typed(move.head) for move in moves))
    renamed = (f"{_typed(old)} becomes {new.name}" for old, new in moves if old.name != new.name)
    report.name("shares", "The team has these names already, so they get a number:", renamed)
    unknown = set(request.items or ()) - set(map(_typed, private))
    report.name("shares", "These are not in their private space, so they are left out:", unknown)
    told = (
        "These Rules name no Agent that goes with them. Give them other roles before exposing them:"
    )
    report.name("changes rules", told, _left_without_roles(session, moves))
    moving = {move.head.id for move in moves}
    assigned = standings_where(session, lambda c: c.assignment and c.assignment.id in moving)
    report.roles_lost(assigned, lambda each: replace(each, role=None))
    return report


def _private(session: AdminSession, own: Space) -> list[Head]:
    """The items of a private space. Roles come first, so the Rules that name them can follow."""
    kinds = sorted(KINDS.values(), key=lambda kind: not kind.role)
    return [head for kind in kinds for head in session.store.lists.heads_in(own, kind.type)]


def _moves(
    session: AdminSession, private: list[Head], team: Space, picked: Collection[str] | None
) -> list[Move]:
    chosen = [head for head in private if picked is None or _typed(head) in picked]
    types = {head.type for head in chosen}
    lists = session.store.lists
    taken = {_typed(head) for type in types for head in lists.heads_in(team, type, drafts=True)}
    # A numbered name must not take the name of an item that follows.
    reserved = taken | set(map(_typed, private))
    moves = []
    for head in chosen:
        arrived = head.but(space=team)
        if _typed(head) in taken:
            arrived = next(each for each in _numbered(arrived) if _typed(each) not in reserved)
            reserved.add(_typed(arrived))
        moves.append(Move(head, arrived))
    return moves


def _numbered(head: Head) -> Iterable[Head]:
    """The item as NAME-2, NAME-3 and so on. A path keeps its extension."""
    stem, dot, suffix = head.name.rpartition(".")
    if not (stem and KINDS[head.type].by_path and "/" not in suffix):
        stem, dot, suffix = head.name, "", ""
    return (head.but(name=f"{stem[:120]}-{number}{dot}{suffix}") for number in count(2))


def _keep_rules_beside(session: AdminSession, private: list[Head], move: Move) -> None:
    """Adds a role's new name to each of the member's Rules that would stop joining it."""
    old, new = (each.relative_name for each in move)
    for rule, patterns in _role_patterns(session, private):
        is_lost = rules.joins(patterns, old) and not rules.joins(patterns, new)
        if is_lost and len(patterns) < MAX_ROLE_PATTERNS:
            _set_roles(session, rule, [*patterns, new], f"Follows {old} to {new}")


def _without_private_roles(session: AdminSession, rule: Head) -> Head:
    """Drops a Rule's me/ patterns, which in a team would mean each colleague's own Agents."""
    [(_, patterns)] = _role_patterns(session, [rule])
    shared = [each for each in patterns if not each.startswith(rule.space.prefix)]
    if shared in ([], patterns):  # with none, it would join every role
        return rule
    return _set_roles(session, rule, shared, "Without private roles")


def _left_without_roles(session: AdminSession, moves: list[Move]) -> Iterable[str]:
    roles = [move.head.relative_name for move in moves if KINDS[move.head.type].role]
    for rule, patterns in _role_patterns(session, [move.head for move in moves]):
        all_private = patterns and all(each.startswith(rule.space.prefix) for each in patterns)
        if all_private and not any(rules.joins(patterns, role) for role in roles):
            yield _typed(rule)


def _role_patterns(session: AdminSession, heads: list[Head]) -> list[tuple[Head, list[str]]]:
    found = [head for head in heads if KINDS[head.type].joins_roles]
    outlines: list[Json] = session.store.texts.load([(head.id, head.outline) for head in found])
    return [(head, outline["agents"]) for head, outline in zip(found, outlines, strict=True)]


def _set_roles(session: AdminSession, rule: Head, patterns: list[str], note: str) -> Head:
    definition = definition_of(session.store, rule).but(agents=patterns)
    return edits.amend(session.author, rule, definition, note)


def _typed(head: Head) -> str:
    return f"{head.type}/{head.name}"
