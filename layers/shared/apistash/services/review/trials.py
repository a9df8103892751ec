"""Starts, widens and stops the trial of a proposal. The caller has authorized that."""

from collections.abc import Callable

from pydantic import JsonValue

from apistash.access import review
from apistash.models.errors import Refusal, bad_field
from apistash.models.kinds import KINDS
from apistash.models.records.core import Trial
from apistash.models.records.proposal import Person
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.review.opened import Open, without_trial
from apistash.services.versions.commit import commit
from apistash.services.versions.load import version_of

# A head is read by every call for its item, so what it lists is bounded.
MAX_LISTED = 20


def trial_of(found: Open) -> Trial | None:
    return next((each for each in found.head.trials if each.thread == found.proposal.thread), None)


def can_be_served(found: Open) -> bool:
    """Whether the item is exposed, or is new and will be. A deletion serves nothing."""
    proposal, head = found
    return not proposal.deletes and (head.exposed or (head.is_draft and found.exposes))


def on_oneself(author: Author, found: Open, person: Person) -> Open:
    if KINDS[found.head.type].callable:  # it would be sent the account's secrets
        _require_approval(author, found)
    # A person tries one version of an item at a time.
    others = [
        each
        if each is trial_of(found)
        else each.but(people={id: name for id, name in each.people.items() if id != person.id})
        for each in found.head.trials
    ]
    return _widen(
        author,
        found,
        others,
        lambda t: t.but(people=t.people | {person.id: person.name}),
        on="self",
    )


def on_team(author: Author, found: Open, team: Space) -> Open:
    _require_approval(author, found)
    if found.head.space.kind == "team" and team != found.head.space:
        raise bad_field(f"must be {found.head.space.name}, the team that it belongs to", "team")
    _require_alone(found, lambda other: other.percent or team in other.teams)
    return _widen(
        author,
        found,
        found.head.trials,
        lambda t: t.but(teams=list(dict.fromkeys([*t.teams, team]))),
        team=team.name,
    )


def on_percent(author: Author, found: Open, percent: int) -> Open:
    _require_approval(author, found)
    if (trial := trial_of(found)) and percent < trial.percent:
        raise bad_field(
            f"is {trial.percent} now, and only grows; stop the trial to go back", "percent"
        )
    _require_alone(found, lambda other: other.percent or other.teams)
    return _widen(
        author, found, found.head.trials, lambda t: t.but(percent=percent), percent=percent
    )


def stop(author: Author, found: Open) -> Open:
    proposal, head = found
    if (new := without_trial(head, proposal)) != head:
        commit(author.begin(), author, head, new, "stop_trial", proposal=proposal.id)
    return Open(proposal, new)


def _require_approval(author: Author, found: Open) -> None:
    if not review.is_approved(author.account, found.proposal):
        raise Refusal("permission_denied", "It must be approved before it can be tried that way.")
    if found.outdated:
        told = "Another version has become active. Update the proposal, and have it approved again."
        raise Refusal("version_conflict", told, current_version=found.head.active)


def _require_alone(found: Open, overlaps: Callable[[Trial], object]) -> None:
    """Refuses a trial that overlaps another, since a caller is served only one version."""
    for other in found.head.trials:
        if other is not trial_of(found) and overlaps(other):
            whom = [f"the team {team.name}" for team in other.teams]
            whom += [f"{other.percent}% of people"] if other.percent else []
            raise Refusal(
                "version_conflict",
                f"Another proposal for this item is on trial with {' and '.join(whom)}. "
                "Nobody can be served both, so that trial must be stopped first.",
            )


def _widen(
    author: Author,
    found: Open,
    trials: list[Trial],
    change: Callable[[Trial], Trial],
    **details: JsonValue,
) -> Open:
    proposal, head = found
    if not can_be_served(found):
        raise Refusal("invalid_params", "It is not exposed, so nobody would be served the trial.")
    version = version_of(author.store, head, proposal.version)
    trial = trial_of(found) or Trial(
        thread=proposal.thread,
        revisions=proposal.revisions,
        number=version.number,
        **version.content(),
    )
    trial = change(trial).but(vetted=version.vetted or review.is_approved(author.account, proposal))
    if max(len(trial.people), len(trial.teams)) > MAX_LISTED:
        raise Refusal("limit_exceeded", f"A trial can name {MAX_LISTED} people, and as many teams.")
    if trial == trial_of(found) and trials == head.trials:
        return found
    kept = [t for t in trials if t.thread != trial.thread and (t.people or t.teams or t.percent)]
    transaction, new = author.begin(), head.but(trials=[*kept, trial])
    transaction.check(proposal)
    commit(transaction, author, head, new, "try", proposal=proposal.id, **details)
    return Open(proposal, new)
