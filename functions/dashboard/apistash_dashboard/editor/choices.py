"""What a form offers to pick from."""

from dataclasses import dataclass

from apistash_dashboard.web.visit import Visit
from apistash_dashboard.web.words import space_name

# Past this many options in all the rows of a form, each row is typed instead.
MAX_OPTIONS = 20_000


@dataclass(frozen=True)
class Choices:
    """Labels by value. When there are more than one page holds, the field takes typing too."""

    labels: dict[str, str]
    complete: bool = True


def teams(visit: Visit) -> list[str]:
    return [team.name for team in visit.every("teams/list")] if visit.in_organization else []


def members(visit: Visit) -> Choices:
    if not visit.in_organization:
        return Choices({})
    page = visit.ask("members/list")
    return Choices({member.user: member.user for member in page.items}, not page.next_cursor)


def spaces(visit: Visit) -> Choices:
    if not visit.in_organization:
        return Choices({"personal": space_name("personal")})
    users = members(visit)
    labels = [
        "organization",
        *(f"team:{team}" for team in teams(visit)),
        *(f"user:{user}" for user in users.labels),
    ]
    return Choices({label: space_name(label) for label in labels}, users.complete)


def shared_spaces(visit: Visit) -> dict[str, str]:
    labels = ["organization", *(f"team:{team}" for team in teams(visit))]
    return {label: space_name(label) for label in labels}


def writable_spaces(visit: Visit) -> Choices:
    every = spaces(visit)
    labels = {label: name for label, name in every.labels.items() if visit.manages(label)}
    return Choices(labels, every.complete)


def places(visit: Visit, teams: list[str], rows: int) -> Choices:
    """Where a grant can apply."""
    labels = {"own": "Its own space"}
    if visit.in_organization:
        labels |= {"organization": "Organization", "team:*": "Every team"}
        labels |= {f"team:{team}": f"Team {team}" for team in teams}
    return Choices(labels, rows * len(labels) <= MAX_OPTIONS)


def agents(visit: Visit) -> Choices:
    page = visit.ask("content/list", type="agents")
    labels = {f"{i.space}/{i.name}": f"{i.name} ({space_name(i.space)})" for i in page.items}
    return Choices(labels, not page.next_cursor)


def connections(visit: Visit) -> Choices:
    page = visit.ask("connections/list")
    return Choices({each.name: each.name for each in page.items}, not page.next_cursor)
