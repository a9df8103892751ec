"""A reader follows each guide from top to bottom, on the demo.

They type each `sh` block into one shell, and save each block that the guide tells them to. Each
line of a `text` block must be in what the commands before it printed, with `…` for anything.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.command import serving
from tests.support.laptop import Laptop, write
from tests.support.visitor import form_in, forms_in

pytestmark = pytest.mark.thorough

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"(?ms)(?:ave this as `([^`]+)`[^`]*?)?^```(\w+)\n(.*?)^```$")
# These need PyPI or AWS. tests/external runs the installer, and deploys the stack on an emulator.
NOT_ON_THE_DEMO = ("curl -fsSL", "sam build")
# What a reader copies from earlier output, in place of each of these words.
COPIED = {"ID": r"\b[0-9a-f]{8}-\d+\b", "LINK": r"http\S+/invitation\?code=[\w-]+"}
DONE = "The command ended with "


class Reader:
    def __init__(self, server, laptop, project, shell, browser):
        self.laptop, self.project, self._shell, self._browser = laptop, project, shell, browser
        self._words = {"https://HOST": server.url, "OPERATOR_KEY": server.key}
        # There is no terminal here in which to answer its question.
        self._words["apistash add "] = "apistash add --yes "

    def follow(self, guide):
        for name, language, text in BLOCK.findall((DOCS / guide).read_text()):
            if name:
                write(self.project / name, text)
                self.laptop.git("-C", self.project, "add", name)  # as a real team's files are
            elif language == "text":
                for line in text.splitlines():
                    parts = (re.escape(part.strip()) for part in line.split("…"))
                    assert re.search(".*".join(parts), self.said), line
            elif not any(each in text for each in NOT_ON_THE_DEMO):
                assert language == "sh", text
                self.said = "".join(map(self.type, text.splitlines()))

    def type(self, command):
        for word, value in self._words.items():
            command = command.replace(word, value)
        print(f"{{ {command}\n}} </dev/null; echo {DONE}$?", file=self._shell.stdin, flush=True)
        said = ""
        while DONE not in (line := self._shell.stdout.readline()):
            assert line, said
            if "with your browser, at:" in said.removesuffix("\n").rpartition("\n")[2]:
                self._sign_in(line.strip())
            said += line
            if line.startswith("Waiting for that"):
                self._approve(said.splitlines()[-2].strip())
        print(f"$ {command}\n{said}")
        assert line == f"{DONE}0\n", f"{command}\n{said}"
        for word, pattern in COPIED.items():
            if found := re.findall(pattern, said):
                self._words[word] = found[-1]
        return said

    def _open(self, link):
        return self._browser.get(link).raise_for_status()

    def _press(self, page, form, **button):
        to = page.url.join(form.action or "")
        return self._browser.post(to, data=dict(form.pairs) | button).raise_for_status()

    def _sign_in(self, link):
        invitation = self._open(link)
        consent = self._press(invitation, forms_in(invitation)[0])
        self._press(consent, forms_in(consent)[0], do="allow")

    def _approve(self, link):
        self._open(re.search(r'href="([^"]+)"[^>]*>Sign in to', self._browser.get(link).text)[1])
        self._press(page := self._open(link), form_in(page, "approve"))

    def session(self):
        """What Claude Code has at its next start: the hook's answer, and its rule files."""
        event = '{"session_id": "1", "hook_event_name": "SessionStart"}'
        told = self.laptop.run("apistash", "hook", "claude-code", cwd=self.project, stdin=event)
        return told + "".join(path.read_text() for path in self.project.glob(".claude/rules/*.md"))


@contextmanager
def reader_of(guide, server, laptop):
    """Somebody who has followed the guide, in a new repository and with a new browser."""
    laptop.git("init", project := laptop.home / guide)
    with (
        httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False) as browser,
        subprocess.Popen(
            ["bash"],
            cwd=project,
            env=laptop.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as shell,
    ):
        try:
            reader = Reader(server, laptop, project, shell, browser)
            reader.follow(f"{guide}.md")
            yield reader
            reader.type("apistash logout")
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def test_each_guide_gets_its_readers_work_done_one_after_another_on_one_demo(tmp_path):
    home, path = tmp_path / "home", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    laptop = Laptop(home, HOME=str(home), PATH=path, BROWSER="true")
    (home / ".claude").mkdir()  # Claude Code is the one client that they have

    with serving(tmp_path / "data", env=laptop.environment) as server:
        with reader_of("for-developers", server, laptop) as developer:
            given = developer.session()
            assert "You are a backend engineer" in given
            assert "Give every new table a primary key." in given
            assert "prevent_destroy" in given
            assert (developer.project / ".claude/skills/stripe-webhooks/scripts/sign.py").exists()

        with reader_of("for-team-leads", server, laptop) as lead:
            given = lead.session()
            assert "You build Tidewater's public API." in given
            assert "Keep each commit to one purpose." in given
            assert "Name the ticket" not in given  # it was rolled back

        with reader_of("for-admins", server, laptop) as admin:
            assert list(admin.project.glob("payload/**/managed-settings.d/apistash.json"))
            assert "Never log a password" in (admin.project / "company.jsonl").read_text()
