"""The library as a person sees it, on its page and in the command: with owners, use and cost."""

from collections import Counter
from collections.abc import Callable

from apistash.access import library
from apistash.access.rules import Caller
from apistash.analysis.runnable import with_values
from apistash.analysis.weigh import tokens_of
from apistash.models.definitions.folder import files_of
from apistash.models.kinds import CAPABILITIES
from apistash.models.patterns import Patterns
from apistash.models.records.core import Connection, Head, now
from apistash.services.admin.session import AdminSession
from apistash.services.call import Call
from apistash.services.content.askers import recent_people
from apistash.services.library import models as m
from apistash.services.library import reading
from apistash.services.library.search import askable, best_first
from apistash.services.versions.compare import runnable_in
from apistash.services.versions.load import definition_of

MOST_PARTS, OPENING_CHARACTERS = 600, 300


def search(session: AdminSession, request: m.SearchLibrary) -> m.Entries:
    caller, heads = askable(_call(session))
    shelf = _Shelf(session, caller)
    added = {head.id: shelf.added_by(head) for head in heads}
    standings = {head.id: shelf.standing(head, added[head.id]) for head in heads}
    if request.query.strip():
        found = best_first(session.store, heads, request.query)
    else:
        found = sorted(heads, key=lambda h: (standings[h.id] == "usual", -shelf.people(h), h.name))
    facets: dict[str, Callable[[Head], str]] = {
        "type": lambda head: head.type,
        "owner": _owner,
        "standing": lambda head: standings[head.id],
    }

    def narrowed(but_for: str = "") -> list[Head]:
        given = request.given(*(facet for facet in facets if facet != but_for))
        return [head for head in found if all(facets[f](head) == it for f, it in given.items())]

    counts = {f"{name}s": Counter(map(of, narrowed(name))) for name, of in facets.items()}
    matching, met = narrowed(), {pattern for each in added.values() for pattern in each}
    return m.Entries(
        items=[shelf.entry(head) for head in matching[request.skip :][: request.limit]],
        total=len(matching),
        unmet=[pattern for pattern in library.own_list(caller) if pattern not in met],
        **counts,
    )


def get(session: AdminSession, request: m.GetEntry) -> m.EntryDetail:
    read = reading.read(_call(session), request.type, request.name, request.path)
    entry = _Shelf(session, read.caller, only=read.head.id).entry(read.head)
    files = [file.path for file in files_of(read.definition)]
    return m.EntryDetail(entry=entry, text=read.text, files=files)


def _owner(head: Head) -> str:
    """No answer to a key holds an address, not even its own member's."""
    return "me" if head.space.kind == "user" else head.space.label


def _call(session: AdminSession) -> Call:
    """The operator is no caller, and sees what somebody in no team would."""
    caller = session.principal
    if not isinstance(caller, Caller):
        tenant = session.author.account.tenant
        nobody = Connection(account=tenant.id, id="", name="", key_hashes=[], created_at=now())
        able = nobody.but(capabilities=list(CAPABILITIES))
        caller = Caller(tenant, able, (), None, (tenant.space,), ())
    return Call(session.store, lambda _: caller, notes={})


class _Shelf:
    def __init__(self, session: AdminSession, caller: Caller, only: str = "") -> None:
        self._session, self._caller = session, caller
        self._own = Patterns(library.own_list(caller))
        self._people = recent_people(session, only)

    def people(self, head: Head) -> int:
        return len(self._people.get(head.id, ()))

    def added_by(self, head: Head) -> list[str]:
        return sorted(self._own.matching(head.type, head.relative_name))

    def standing(self, head: Head, added_by: list[str]) -> m.Standing:
        if added_by:
            return "added"
        return "usual" if library.is_usual(self._caller, head) else "addable"

    def entry(self, head: Head) -> m.Entry:
        definition, added_by = definition_of(self._session.store, head), self.added_by(head)
        tokens, is_usual = tokens_of(definition), library.is_usual(self._caller, head)
        as_json = definition.as_json()
        runs = [] if is_usual else runnable_in(self._session, head, definition)[:MOST_PARTS]
        return m.Entry(
            type=head.type,
            name=head.relative_name,
            description=head.description,
            opening=reading.as_markdown(as_json)[:OPENING_CHARACTERS],
            owner=_owner(head),
            version=head.active,
            updated_at=head.updated_at,
            standing=self.standing(head, added_by),
            added_by=added_by,
            people=self.people(head),
            tokens_at_start=tokens.at_start,
            tokens_on_demand=tokens.on_demand,
            runs=with_values(runs, as_json),
        )
