"""Codex's hooks."""

from pathlib import Path

from apistash_cli.clients.hook import Entry, Event, Hook


class Codex(Hook):
    entries = (Entry("SessionStart"), Entry("SubagentStart", "--subagent"))
    other_folders = (".agents",)

    def folders_read(self, event: Event, upward: list[Path]) -> list[Path]:
        return upward if (upward[-1] / ".git").exists() else upward[:1]


HOOK = Codex()
