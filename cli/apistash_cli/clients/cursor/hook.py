"""Cursor's hook."""

import json
import os
from pathlib import Path

from apistash import Json
from apistash_cli.clients.hook import Answer, Entry, Event, Hook, first_text, shown

_MOST_TOLD = 2_000


class Cursor(Hook):
    entries = (Entry("sessionStart"),)
    # It refuses a text of over 10,000 characters.
    room = 9_900
    briefs_subagents, subagents_load_rules = False, True

    def read(self, raw: Json) -> Event:
        event = super().read(raw)
        root = str(next(iter(raw.get("workspace_roots") or ()), ""))
        if os.name == "nt" and root[2:3] == ":":  # it writes /c:/project
            root = root.lstrip("/")
        session = event.session or first_text(raw, "conversation_id")
        return event._replace(folder=Path(root or event.folder), session=session)

    def folders_read(self, event: Event, upward: list[Path]) -> list[Path]:
        return upward[:1]

    def room_beside(self, notices: tuple[str, ...]) -> int:
        return self.room - len(_told(notices).encode("utf-16-le", "replace")) // 2

    def at_start(self, event: Event, answer: Answer) -> str:
        unsaid = tuple(each for each in answer.notices if each not in answer.context)
        text = answer.context + _told(unsaid)
        return json.dumps({"additional_context": text} if text else {})


def _told(notices: tuple[str, ...]) -> str:
    """It shows the person nothing from this hook, so the model must."""
    return "".join(f"\n\nTell the user: {each}" for each in shown(notices))[:_MOST_TOLD]


HOOK = Cursor()
