"""Collects an operation's consequences."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pydantic_core import to_json

from apistash.access.rules import Caller
from apistash.models.records.core import Connection
from apistash.services.admin.actors import label_of
from apistash.services.admin.impact_models import Consequence, Harm, Impact
from apistash.services.admin.session import AdminSession
from apistash.services.admin.standings import Standing, every_connection, standings

MAX_NAMES = 200


@dataclass
class Report:
    summary: str
    # The ID of the thing that the operation acts on.
    id: str | None = None
    found: list[tuple[Harm, str, list[str]]] = field(default_factory=list)
    # The messages of the consequences that lose nothing, and that one command reverses.
    undoable: set[str] = field(default_factory=set)

    def say(self, kind: Harm, message: str) -> None:
        self.found.append((kind, message, []))

    def name(self, kind: Harm, message: str, names: Iterable[str]) -> None:
        """Adds a consequence with a list of names, unless that list is empty."""
        if listed := sorted(names):
            self.found.append((kind, message, listed))

    def roles_lost(
        self, before: Iterable[Standing], change: Callable[[Standing], Standing]
    ) -> None:
        losers = (label_of(s.connection) for s in before if s.has_role and not change(s).has_role)
        self.name("loses role", "These Connections lose their assigned role:", losers)

    def own_access(self, session: AdminSession, ended: Iterable[Connection]) -> None:
        if any(is_own(session, each) for each in ended):
            self.say("ends access", "You are using this access now, and will be locked out.")

    def returns(self, managed: bool) -> None:
        if managed:
            self.say("returns", "A workspace file lists it, so the next apply creates it anew.")

    def impact(self) -> Impact:
        consequences = [
            Consequence(
                kind=kind,
                message=told,
                names=names[:MAX_NAMES],
                more=len(names[MAX_NAMES:]),
                undoable=told in self.undoable,
            )
            for kind, told, names in self.found
        ]
        digest = hashlib.sha256(to_json([self.id, self.found])).hexdigest()[:32]
        return Impact(summary=self.summary, consequences=consequences, digest=digest, id=self.id)


def is_own(session: AdminSession, connection: Connection) -> bool:
    who = session.principal
    return isinstance(who, Caller) and who.connection.id == connection.id


def standings_where(session: AdminSession, keep: Callable[[Connection], object]) -> list[Standing]:
    """The standings of the chosen Connections, without those whose keys no longer work."""
    connections = [c for c in every_connection(session) if keep(c)]
    return [each for each in standings(session, connections) if each.works]
