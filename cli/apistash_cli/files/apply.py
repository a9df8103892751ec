"""The executor: makes a plan's changes one by one, so that a second run finishes a cut one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from apistash import Json
from apistash.models.keys import hash_key, new_key
from apistash.operations import ops
from apistash_cli.files import drift
from apistash_cli.files.change import Change
from apistash_cli.files.differences import where_of
from apistash_cli.files.plan import Plan
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Api, Refused, Unconfirmed
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

# What is wrong with the whole run, and not with one item.
_STOPS_ALL = ("unauthenticated", "permission_denied", "restore_unfinished")
_CAME_BETWEEN = ("version_conflict", "already_exists")


class Stopped(Failure):
    """A change failed, and those after it were not tried. Its `__cause__` says why."""


@dataclass
class Run:
    api: Api
    make_key: Callable[[str], str] = lambda _: new_key()
    done: list[Change] = field(default_factory=list)
    # Every key that may have come to life, by its Connection's name.
    keys: dict[str, str] = field(default_factory=dict, repr=False)

    def carry_out(self, plan: Plan, *, keep_going: bool = False) -> None:
        """With `keep_going`, an item that is refused joins `plan.refused`, and stops no other."""
        for change in plan.records:
            with suppress(Refused):  # nothing visible depends on it, and the next run tries again
                self.api.admin(change.request)
        for change in output.progress(plan.changes, "Storing"):
            try:
                self._make(change, quiet=not keep_going)
            except Failure as failure:
                cause = self._cause(change, failure)
                if keep_going and change.item and _concerns_one_item(failure):
                    plan.refused[change.item] = cause
                    continue
                raise Stopped(
                    f"Could not {change.action} {change.kind} {change.name}: {cause}\n"
                    "What was done stays. Run the same command again to finish."
                ) from failure

    def _make(self, change: Change, quiet: bool) -> None:
        request = dict(change.request.fields)
        if _makes_key(change):
            # Kept before it is sent: if the reply is lost, this is the only copy of a live key.
            self.keys[change.name] = self.make_key(change.name)
            request["key_hash"] = hash_key(self.keys[change.name])
        if change.rename:
            renamed = self.api.admin(ops.content.rename(**change.rename))
            request["expected_version"] = renamed["item"]["version"]
        if change.item and change.item.blobs and change.action != "adopt":
            where, blobs = where_of(request), change.item.blobs
            change.files_sent = folder_files.stage(self.api, where, blobs, quiet=quiet)
        answer = self._send(change, request)
        saving = Saving(bypass=request.get("bypass"))
        if published := saving.published_in_person(self.api, request["account"], answer):
            answer = {"item": published}
        change.proposal = answer.get("proposal")
        change.proposes = bool(change.proposal)
        change.version = answer["item"]["version"] if change.item else 0
        self.done.append(change)
        self.api.sweep_after(answer)
        if change.then:
            change.then(self.api)

    def _send(self, change: Change, request: Json) -> Json:
        try:
            return send_in_person(self.api, change.request.but(**request))
        except Refused as refused:
            if not (change.item and refused.code in _CAME_BETWEEN):
                raise
            # Another run of the same files may have made the same change.
            found = self.api.admin(ops.content.get(**where_of(request)))
            if found["digest"] != change.item.definition.digest():
                raise
            return self.api.admin(
                change.request.but(**request).but(expected_version=found["version"])
            )

    def _cause(self, change: Change, failure: Failure) -> str:
        if _makes_key(change) and change not in self.done:
            if isinstance(failure, Unconfirmed):
                doubt = f"The key shown for '{change.name}' works only if that Connection was made."
                return f"{failure} {doubt}"
            self.keys.pop(change.name, None)
        if isinstance(failure, Refused) and failure.code == "version_conflict" and change.item:
            with suppress(Failure):
                where = where_of(change.request.fields)
                for edit in drift.Drift.of(self.api, where, change.item.definition).edits[:1]:
                    return f"it changed on the server during this run: {drift.told(edit)}"
            return "it changed on the server during this run"
        return str(failure)


def _makes_key(change: Change) -> bool:
    request = change.request
    return request.operation == "connections/create" and not request.fields.get("trust")


def _concerns_one_item(failure: Failure) -> bool:
    if isinstance(failure, Refused):
        return failure.code not in _STOPS_ALL
    return isinstance(failure, folder_files.Unreadable)
