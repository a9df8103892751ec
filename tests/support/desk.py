"""A connected project, whose hook runs in this process against the test's server."""

import io
import json
import subprocess
import sys
from dataclasses import dataclass
from itertools import count

from apistash_cli import entry as command
from apistash_cli.clients import hook


@dataclass
class Told:
    """A hook's reply: what the model gets, and what the person does."""

    model: str
    person: str
    reply: dict


class Desk:
    def __init__(self, world, cli, project, monkeypatch, capsys):
        self._world, self._cli, self._monkeypatch, self._capsys = world, cli, monkeypatch, capsys
        self._sessions = count()
        self.project = project
        project.mkdir()
        self.git("init", "-q")

    def use(self, who):
        self._monkeypatch.setenv("APISTASH_KEY", self._world.key(who))

    def run(self, *arguments, **more):
        return self._cli(*arguments, "--dir", self.project, **more)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, cwd=self.project, text=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Connect")

    def holding(self, text, *folders):
        """The files of the project, or of these folders, that hold a text."""
        files = (path for each in folders or [self.project] for path in each.rglob("*"))
        return {path for path in files if path.is_file() and text.encode() in path.read_bytes()}

    def hook_output(self, *arguments, event=None):
        self._capsys.readouterr()
        with self._monkeypatch.context() as patch:
            patch.chdir(self.project)
            patch.setattr(sys, "argv", ["apistash", "hook", *arguments])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
            command.main()
        lines = self._capsys.readouterr().out.splitlines()
        assert not any("aps_" in line for line in lines) or "--headers" in arguments
        # The functions run in this process too, and log to the same standard output.
        ours = [line for line in lines if not line.startswith(('{"level"', '{"_aws"'))]
        return json.loads(ours[-1]) if ours else {}

    def start(self, client="claude-code", *arguments, entry="project", **event):
        """Runs the hooks of a new session, as the client would. `entry` is their --from, if any."""
        event = {"session_id": str(next(self._sessions)), "cwd": str(self.project)} | event
        arguments = (client, *arguments, *(["--from", entry] if entry else []))
        parts = [] if "--subagent" in arguments else hook.of(client).parts_run()
        parts = range(2, 7) if client == "claude-code" and not entry else parts
        replies = [self.hook_output(*arguments, event=event)]
        replies += [self.hook_output(*arguments, "--part", str(n), event=event) for n in parts]
        texts = [each.get("hookSpecificOutput", {}).get("additionalContext") for each in replies]
        first = replies[0]
        model = first.get("additional_context") or first.get("context")
        person = first.get("systemMessage") or "\n".join(first.get("notices", ()))
        return Told(model or "\0".join(filter(None, texts)), person, first)

    def delegate(self, agent, client="claude-code", **event):
        return self.start(client, "--subagent", agent_type=agent, **event).model

    def always_on(self, *folders):
        """The text of the rule files that Claude Code loads at once, here or from these folders."""
        files = (path for it in folders or [self.project] for path in it.glob(".claude/rules/*.md"))
        texts = (path.read_text() for path in files)
        return "\n".join(text for text in texts if "\npaths:" not in text)
