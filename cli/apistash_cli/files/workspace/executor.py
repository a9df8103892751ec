"""Makes planned changes one by one, and keeps every key that may have come to life."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from apistash.models.keys import hash_key, new_key
from apistash_cli.commands.content.save_options import Saving
from apistash_cli.files.workspace.change import Change
from apistash_cli.files.workspace.group_teams import sync_teams
from apistash_cli.remote import skill_files
from apistash_cli.remote.api import Api, Refused, Unconfirmed
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system.failure import Failure


@dataclass
class Run:
    api: Api
    make_key: Callable[[str], str] = lambda _: new_key()
    done: list[Change] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict, repr=False)
    saving: Saving = field(default_factory=Saving)

    def make(self, change: Change) -> None:
        request = change.request
        if creates_key := change.operation == "connections/create":
            # Kept before it is sent: if the reply is lost, this is the only copy of a live key.
            self.keys[change.name] = self.make_key(change.name)
            request = request | {"key_hash": hash_key(self.keys[change.name])}
        try:
            if change.blobs:
                skill = {key: request[key] for key in ("account", "space", "name")}
                skill_files.stage(self.api, skill, change.blobs, quiet=True)
            if change.operation == "content/put":
                answer = self.saving.put(self.api, request)
            else:
                answer = send_in_person(self.api, change.operation, request)
        except Failure as failure:
            doubt = ""
            if creates_key and isinstance(failure, Unconfirmed):
                doubt = (
                    f" The key shown for '{change.name}' works only if that Connection was made."
                )
            elif creates_key:
                del self.keys[change.name]
            raise Failure(
                f"Could not {change.action} {change.kind} {change.name}: {failure}{doubt}\n"
                "What was done stays. Run the same command again to finish."
            ) from None
        proposal = answer.get("proposal")
        self.done.append(replace(change, proposal=proposal, proposes=bool(proposal)))
        self.api.sweep_after(answer)
        if change.operation == "sign_in/put" and request["sign_in"].get("groups"):
            sync_teams(self.api, request["account"])

    def record(self, change: Change) -> None:
        """Sends a request that changes nothing visible. If it is refused, the next run does it."""
        with suppress(Refused):
            self.api.send(change.operation, change.request)
