"""What an audit entry means to a webhook: its topics, its words and its link. Pure."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from apistash.models.kinds import KINDS, Kind
from apistash.models.records.core import AuditEntry
from apistash.models.records.webhook import TEST, Topic, Webhook

_KINDS = {kind.word: kind for kind in KINDS.values()}
# A member's address can hold a slash too.
_ITEM = re.compile(r"(?P<space>user:[^@]*@[^/]*|[^/]*)/(?P<name>.+)")
# What each verb of the audit log did to an item. These change what is served.
_PUBLISHES = {
    "create": "added {}",
    "update": "published a new version of {}",
    "publish": "published the proposal for {}",
    "activate": "made another version active for {}",
    "rename": "gave a new name to {}",
    "expose": "exposed {}",
    "unexpose": "hid {}",
    "delete": "deleted {}",
    "undelete": "brought back {}",
}
_STEPS = {
    "propose": "proposed a change to {}",
    "revise": "revised the proposal for {}",
    "comment": "commented on the proposal for {}",
    "approve": "approved the proposal for {}",
    "reject": "rejected the proposal for {}",
    "withdraw": "withdrew the proposal for {}",
    "try": "started or widened a trial of {}",
    "stop_trial": "stopped the trial of {}",
    "evaluate": "attached an evaluation to the proposal for {}",
    "move": "handed over {}",
}


@dataclass(frozen=True)
class Event:
    entry: AuditEntry
    verb: str
    # These are empty unless it is about an item.
    kind: Kind | None = None
    space: str = ""
    name: str = ""
    proposal: str = ""

    @classmethod
    def of(cls, entry: AuditEntry) -> Self:
        word, _, verb = entry.action.partition(".")
        if word not in _KINDS or not (item := _ITEM.fullmatch(entry.target)):
            return cls(entry, verb)
        proposal = str(entry.details.get("proposal", ""))
        return cls(entry, verb, _KINDS[word], item["space"], item["name"], proposal)

    @property
    def topics(self) -> set[Topic]:
        """The topics that it belongs to. An event in a private space belongs only to `audit`."""
        topics: set[Topic] = {"audit"}
        if self.kind and not self.space.startswith("user:"):
            if self.proposal:
                topics.add("comments" if self.verb == "comment" else "proposals")
            if self.verb in _PUBLISHES:
                topics.add("publishes")
        return topics

    def is_for(self, webhook: Webhook) -> bool:
        entry = self.entry
        if not webhook.secret_id or entry.at < webhook.since:
            return False
        if entry.action == TEST and entry.subject == webhook.id:
            return True
        in_spaces = not webhook.spaces or any(at.id == entry.space_id for at in webhook.spaces)
        return in_spaces and not self.topics.isdisjoint(webhook.topics)

    @property
    def who(self) -> str:
        entry = self.entry
        return entry.person.name if entry.person else entry.actor.replace("connection:", "the key ")

    @property
    def sentence(self) -> str:
        entry = self.entry
        if entry.action == TEST:
            return f"{self.who} sent a test to the webhook {entry.target}."
        if not (self.kind and (did := self._did())):
            return f"{self.who}: {entry.action} {entry.target}"
        item = f"the {self.kind.noun} {self.name} in {self.space}"
        unreviewed = ", without review" if "bypassed_review" in entry.details else ""
        return f"{self.who} {did.format(item)}{unreviewed}."

    def _did(self) -> str | None:
        details = self.entry.details
        version, was = details.get("version"), details.get("was")
        if self.verb == "activate" and isinstance(version, int) and isinstance(was, int):
            return f"rolled {{}} {'back' if version < was else 'forward'} to version {version}"
        if self.verb == "create" and details.get("exposed") is False:
            return "added {}, hidden until somebody exposes it"
        if self.verb == "propose" and details.get("deletes"):
            return "proposed to delete {}"
        if self.verb == "propose" and version == 1:
            return "proposed to add {}"
        return _PUBLISHES.get(self.verb) or (_STEPS.get(self.verb) if self.proposal else None)

    def link(self, webhook: Webhook) -> str:
        """The dashboard's page about it."""
        if self.proposal:
            page = f"proposal?{urlencode({'id': self.proposal})}"
        elif self.kind and self.verb not in ("delete", "purge"):
            item = {"type": self.kind.type, "space": self.space, "name": self.name}
            page = f"item?{urlencode(item)}"
        else:
            page = "webhooks" if self.entry.action.startswith("webhook.") else "audit"
        return f"{webhook.server_url}/dashboard/accounts/{webhook.tenant.slug}/{page}"
