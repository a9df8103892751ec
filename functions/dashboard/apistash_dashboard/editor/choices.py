"""What a form offers to pick from."""

from dataclasses import dataclass

from apistash.models.kinds import ROLE_TYPES
from apistash.operations import ops
from apistash_dashboard.web.visit import Visit
from apistash_dashboard.web.words import space_name

# Past this many options in all the rows of a form, each row is typed instead.
MAX_OPTIONS = 20_000


@dataclass(frozen=True)
class Choices:
    """Options' labels by value. If the list is not `complete`, the field also accepts typing."""

    labels: dict[str, str]
    complete: bool = True


def teams(visit: Visit) -> list[str]:
    return [team.name for team in visit.every(ops.teams.list())] if visit.in_organization else []


def members(visit: Visit) -> Choices:
    if not visit.in_organization:
        return Choices({})
    page = visit.ask(ops.members.list())
    return Choices({member.user: member.user for member in page.items}, not page.next_cursor)


def spaces(visit: Visit) -> Choices:
    if not visit.in_organization:
        return Choices({"personal": space_name("personal")})
    users = members(visit)
    private = {f"user:{user}": space_name(f"user:{user}") for user in users.labels}
    return Choices(shared_spaces(visit) | private, users.complete)


def shared_spaces(visit: Visit) -> dict[str, str]:
    labels = ["organization", *(f"team:{team}" for team in teams(visit))]
    return {label: space_name(label) for label in labels}


def writable_spaces(visit: Visit) -> Choices:
    """Every space, with those that the visitor manages first. Elsewhere they can only propose."""
    every = spaces(visit)
    labels = sorted(every.labels.items(), key=lambda each: not visit.manages(each[0]))
    return Choices(dict(labels), every.complete)


def places(visit: Visit, teams: list[str], rows: int) -> Choices:
    """Where a grant can apply."""
    labels = {"own": "Its own space"}
    if visit.in_organization:
        labels |= {"organization": "Organization", "team:*": "Every team"}
        labels |= {f"team:{team}": f"Team {team}" for team in teams}
    return Choices(labels, rows * len(labels) <= MAX_OPTIONS)


def agents(visit: Visit) -> Choices:
    pages = [visit.ask(ops.content.list(type=type)) for type in ROLE_TYPES]
    roles = (item for page in pages for item in page.items)
    labels = {
        f"{each.space}/{each.name}": f"{each.name} ({space_name(each.space)})" for each in roles
    }
    return Choices(labels, not any(page.next_cursor for page in pages))


def connections(visit: Visit) -> Choices:
    page = visit.ask(ops.connections.list())
    return Choices({each.name: each.label for each in page.items}, not page.next_cursor)
