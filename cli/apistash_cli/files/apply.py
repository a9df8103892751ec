"""The executor: makes a plan's changes in order and in batches. A second run finishes a cut one."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

from apistash import Json
from apistash.models.keys import hash_key, new_key
from apistash.operations import AdminRequest, ops
from apistash_cli.files import drift
from apistash_cli.files.change import Change
from apistash_cli.files.differences import where_of
from apistash_cli.files.plan import Plan
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Api, Refused, Unconfirmed
from apistash_cli.remote.batches import STOPS_ALL, Batches, answers
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

_CAME_BETWEEN = ("version_conflict", "already_exists")


class Stopped(Failure):
    """A change failed, and those after it were not tried. Its `__cause__` says why."""


@dataclass
class Run:
    api: Api
    make_key: Callable[[str], str] = lambda _: new_key()
    done: list[Change] = field(default_factory=list)
    # The changes that were sent and have no answer. Any of them may have been made.
    in_doubt: list[Change] = field(default_factory=list)
    # A key is made before it is sent: if the reply is lost, this is the only copy of a live key.
    _keys: dict[Change, str] = field(default_factory=dict, repr=False)

    @property
    def keys(self) -> dict[str, str]:
        """Every key that may have come to life, by its Connection's name."""
        sent = (*self.done, *self.in_doubt)
        return {change.name: self._keys[change] for change in sent if change in self._keys}

    @property
    def unused_keys(self) -> set[str]:
        return set(self._keys.values()) - set(self.keys.values())

    def carry_out(self, plan: Plan, *, keep_going: bool = False) -> None:
        """With `keep_going`, an item that is refused joins `plan.refused`, and stops no other."""
        # A record may be refused: nothing visible depends on it, and the next run tries again.
        list(answers(self.api, [change.request for change in plan.records]))
        batches, left = Batches(self.api), deque(plan.changes)
        with output.counter("Storing", len(left)) as tell:
            while left:
                for change, outcome in self._send_next(batches, left, quiet=not keep_going):
                    left.popleft()
                    try:
                        self._finish(change, outcome)
                    except Failure as failure:
                        if not (keep_going and change.item and _concerns_one_item(failure)):
                            raise self._stopped(change, failure, left) from failure
                        plan.refused[change.item] = self._cause(change, failure)
                tell(len(plan.changes) - len(left))

    @contextmanager
    def _sending(self, changes: list[Change]) -> Iterator[None]:
        """The changes are in doubt until the server has answered, or is known not to have them."""
        self.in_doubt = changes
        try:
            yield
        except Failure as failure:
            self.in_doubt = changes if isinstance(failure, Unconfirmed) else []
            raise
        except BaseException:  # Ctrl-C stops the command, but not what the server has begun
            with suppress(OSError):
                output.warn(self._doubt())
            raise
        self.in_doubt = []

    def _doubt(self) -> str:
        """Names the changes that have no answer, if there are any."""
        if not self.in_doubt:
            return ""
        told = f"These may or may not have been made: {', '.join(map(_words, self.in_doubt))}."
        if any(change in self._keys for change in self.in_doubt):
            told += " The key that is shown for such a Connection works only if it was made."
        return told

    def _send_next(
        self, batches: Batches, left: deque[Change], quiet: bool
    ) -> list[tuple[Change, Json | Failure]]:
        """Sends one batch from the start of `left`. Returns at least one change's outcome."""
        try:
            self._prepare(left[0], quiet)
            sharing = takewhile(partial(_can_follow, left[0]), islice(left, 1, None))
            batch = batches.fill(map(self._request, chain([left[0]], sharing)))
            with self._sending(list(islice(left, len(batch)))):
                outcomes = list(zip(left, batches.send(batch), strict=False))
        except Failure as failure:
            return [(left[0], failure)]
        # All is noted before anything else is sent, so that a failure then loses no key.
        self.in_doubt = [change for change, outcome in outcomes if isinstance(outcome, Unconfirmed)]
        for change, outcome in outcomes:
            if not isinstance(outcome, Failure):
                self._note(change, outcome)
        return outcomes

    def _prepare(self, change: Change, quiet: bool) -> None:
        """Sends what must come before a change's own request."""
        if change.rename:
            with self._sending([change]):
                renamed = self.api.admin(ops.content.rename(**change.rename))
            change.request = change.request.but(expected_version=renamed["item"]["version"])
            change.rename = None
        if _needs_staging(change):
            where = where_of(change.request.fields)
            change.files_sent = folder_files.stage(self.api, where, change.blobs, quiet=quiet)
            change.blobs = {}

    def _request(self, change: Change) -> AdminRequest[Any]:
        request = change.request
        if request.operation == "connections/create" and not request.fields.get("trust"):
            if change not in self._keys:
                self._keys[change] = self.make_key(change.name)
            return request.but(key_hash=hash_key(self._keys[change]))
        return request.but(files=folder_files.inline(change.blobs)) if change.blobs else request

    def _note(self, change: Change, answer: Json) -> None:
        change.proposal = answer.get("proposal")
        change.proposes = bool(change.proposal)
        change.version = answer["item"]["version"] if change.item else 0
        change.files_sent += len(change.blobs)
        self.done.append(change)

    def _finish(self, change: Change, outcome: Json | Failure) -> None:
        """Gets past a refusal where that is safe, and sends what must follow the change."""
        if isinstance(outcome, Failure):
            self._note(change, outcome := self._send_again(change, outcome))
        fields = change.request.fields
        saving = Saving(bypass=fields.get("bypass"))
        if published := saving.published_in_person(self.api, fields["account"], outcome):
            change.proposal, change.proposes, change.version = None, False, published["version"]
        with suppress(Failure):  # the deletion stands, and the scheduled sweep finishes this
            self.api.sweep_after(outcome)
        if change.then:
            change.then(self.api)

    def _send_again(self, change: Change, failure: Failure) -> Json:
        code = failure.code if isinstance(failure, Refused) else ""
        if code == "needs_browser":
            request = self._request(change)
        elif code in _CAME_BETWEEN and change.item and not change.rename:
            # Another run of the same files may have made the same change.
            found = self.api.admin(ops.content.get(**where_of(change.request.fields)))
            if found["digest"] != change.item.definition.digest():
                raise failure
            request = self._request(change).but(expected_version=found["version"])
        else:
            raise failure
        with self._sending([change]):
            return send_in_person(self.api, request)

    def _stopped(self, change: Change, failure: Failure, left: deque[Change]) -> Stopped:
        untried = len(set(left) - {*self.done, *self.in_doubt})
        what = f"confirm {len(self.in_doubt)} changes" if self.in_doubt[1:] else _words(change)
        lines = (
            f"Could not {what}: {self._cause(change, failure)}",
            self._doubt(),
            f"{output.count(len(self.done), 'change')} made, {untried:,} not tried. "
            "What was done stays. Run the same command again to finish.",
        )
        return Stopped("\n".join(filter(None, lines)))

    def _cause(self, change: Change, failure: Failure) -> str:
        cause = str(failure)
        if isinstance(failure, Refused) and failure.code == "version_conflict" and change.item:
            cause = "it changed on the server during this run"
            with suppress(Failure):
                asked = ops.content.drift(**where_of(change.request.fields))
                for edit in self.api.admin(asked)["edits"][:1]:
                    cause += f": {drift.told(edit)}"
        is_renamed = change.was and not change.rename
        return f"{cause} (It has its new name already.)" if is_renamed else cause


def _words(change: Change) -> str:
    return f"{change.action} {change.kind} {change.name}"


def _needs_staging(change: Change) -> bool:
    sizes = change.item.definition.file_sizes() if change.item and change.blobs else {}
    return not folder_files.fit_inline([sizes[digest] for digest in change.blobs])


def _can_follow(first: Change, change: Change) -> bool:
    """A batch holds one operation, so whatever follows its changes is sent before the next kind.

    A bypass goes alone, since a person may have to confirm it in the browser.
    """
    if change.rename or _needs_staging(change) or first.request.fields.get("bypass"):
        return False
    return change.request.operation == first.request.operation


def _concerns_one_item(failure: Failure) -> bool:
    if isinstance(failure, Refused):
        return failure.code not in (*STOPS_ALL, "permission_denied")
    return isinstance(failure, folder_files.Unreadable)
