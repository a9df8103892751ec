"""Codex's hooks."""

from apistash_cli.clients.hook import Entry, Hook


class Codex(Hook):
    entries = (Entry("SessionStart"), Entry("SubagentStart", "--subagent"))
    other_folders = (".agents",)


HOOK = Codex()
