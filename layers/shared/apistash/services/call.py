"""One call of a tool. A use case learns who is calling in the same snapshot as all else."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal, no_such_tool
from apistash.models.keys import Credential
from apistash.services.identity import caller_of
from apistash.services.log_notes import note_caller
from apistash.store.reader import Reader
from apistash.store.snapshot import Snapshot

T = TypeVar("T")


class Call(NamedTuple):
    store: Reader
    identify: Callable[[Snapshot], Caller]
    # For the call's log line. Names and numbers only, never a key or a text. No view writes here.
    notes: dict[str, object]
    # The server's address as the caller knows it, for a tool whose result has links.
    origin: str = ""
    # A governed tool's name: every read then checks that the caller is still admitted to it.
    governed_by: str | None = None

    @classmethod
    def by(
        cls, store: Reader, credential: Credential, notes: dict[str, object], origin: str = ""
    ) -> "Call":
        return cls(store, lambda snapshot: caller_of(snapshot, credential), notes, origin)

    def governed(self, tool: str | None) -> "Call":
        """The same call, for as long as the caller is admitted to this tool."""
        return self._replace(governed_by=tool)

    def read(self, view: Callable[[Snapshot, Caller], T]) -> T:
        """Runs a pure view on one snapshot, for the caller as it stands in that snapshot."""

        def as_caller(snapshot: Snapshot) -> tuple[Caller, T | Refusal]:
            caller = self.identify(snapshot)
            if self.governed_by and not rules.admitted(caller, self.governed_by):
                return caller, no_such_tool()
            try:
                return caller, view(snapshot, caller)
            except Refusal as refusal:
                return caller, refusal  # so that the log can say who was refused

        caller, answer = self.store.read(as_caller)
        self.notes.update(account=caller.tenant.slug, connection=caller.connection.name)
        note_caller(self.notes, caller)
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def caller(self) -> Caller:
        return self.read(lambda _, caller: caller)
