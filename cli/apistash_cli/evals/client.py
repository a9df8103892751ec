"""Runs a case in the person's own coding client, headless and on their own login."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from apistash import Json
from apistash.analysis.runnable import runnable
from apistash.models.kinds import KINDS
from apistash_cli.clients import formats, headless, hook, registry
from apistash_cli.clients.headless import Call, Task
from apistash_cli.evals import placing, wording
from apistash_cli.evals.cases import Case
from apistash_cli.evals.project import Project
from apistash_cli.evals.redaction import secrets_in
from apistash_cli.evals.runner import Attempt, Given, NoScore
from apistash_cli.evals.subject import Version
from apistash_cli.system import project_file
from apistash_cli.system.failure import Failure

# A client with no tool for skills loads one by reading this file.
_SKILL_FILE = re.compile(r"skills[/\\]+([\w.-]+)[/\\]+SKILL\.md")
# A client takes a prompt that starts so for a command of its own, or of the shell.
_COMMAND = re.compile(r"\A\s*([/!].{1,200})")
_HARMLESS = re.compile(r"(.*/)?\.(gitignore|gitkeep|editorconfig)")


def choices() -> list[str]:
    return [name for name in registry.PACKAGES if headless.of(name).program]


class Client:
    has_tools = True

    def __init__(self, name: str, versions: list[Version]) -> None:
        if name not in choices():
            raise Failure(f"--client must be one of: {', '.join(choices())}.")
        self._formats, self._headless = formats.of(name), headless.of(name)
        self.id, self.title = name, self._formats.title
        if not (program := shutil.which(self._headless.program)):
            raise Failure(
                f"{self.title} is not installed: there is no `{self._headless.program}` on the "
                "PATH. Install it, or name another --client or a --model-url."
            )
        self._program = str(Path(program).absolute())
        self._hidden = tuple(placing.copies_at_home(self._formats, versions[0]))
        if self._hidden and versions[0].type not in self._headless.hides:
            raise Failure(
                f"{self.title} would load {self._hidden[0]} on both sides, and cannot be told to "
                f"leave it out. Evaluate this {KINDS[versions[0].type].noun} with another "
                "--client, or with --model-url."
            )
        self.secrets = secrets_in(self._headless.launch(Task(Path(), Path())).environment)

    def given(self, case: Case, version: Version | None) -> Given:
        given = Given(wording.prompt_of(case, version), case.files, may_run=case.may_run)
        return placing.with_item(given, self._formats, version) if version else given

    def would_run(self, cases: list[Case], versions: list[Version]) -> list[str]:
        found = [f"{each}, in {v.label}" for v in versions for each in placing.runnable_in(v)]
        for case in cases:
            found += (f"the program `{each}`, with any arguments" for each in case.may_run)
            for prompt in {wording.prompt_of(case, each) for each in (None, *versions)}:
                found += (f"{each}, in a prompt" for each in runnable({"template": prompt}))
                found += (f"the command {each}, in a prompt" for each in _COMMAND.findall(prompt))
            found += (f"the settings in {path}" for path in case.files if self._is_setting(path))
        return found

    def run(self, given: Given, project: Project, model: str) -> Attempt:
        task = Task(project.root, project.aside, model, given.may_run, self._hidden, given.plugin)
        launch = self._headless.launch(task)
        # The hook and the MCP relay then bring no live content, and count no use.
        unconnected = {"clients": {name: {"hooks": False} for name in registry.PACKAGES}}
        own = {project.root / project_file.NAME: json.dumps(unconnected)}
        for path, text in (own | dict(launch.files)).items():
            path.write_text(text, "utf-8")
        variables = os.environ | dict(launch.environment)
        ended = project.run([self._program, *launch.arguments], given.prompt, variables)
        if ended.code is None:
            raise NoScore(f"{self.title} took over {project.seconds:g} seconds")
        events = _events_in(ended.out)
        try:
            said = self._headless.read(events, task)
        except (LookupError, TypeError, AttributeError):
            raise NoScore(f"{self.title} printed what apistash cannot read") from None
        if said.error or ended.code:
            last_line = "".join(ended.err.strip().splitlines()[-1:])
            cause = (said.error if events else "") or last_line or f"exit status {ended.code}"
            raise NoScore(f"{self.title} failed: {cause.rstrip('.')}", may_pass=True)
        used = frozenset(name.lower() for call in said.calls for name in self._used_by(call))
        steps = (f"{it.tool} {json.dumps(it.arguments, ensure_ascii=False)}" for it in said.calls)
        return Attempt(said.answer, used, tuple(steps), said.tokens, said.model)

    def _is_setting(self, path: str) -> bool:
        is_hidden = any(part.startswith(".") for part in path.split("/"))
        return (is_hidden and not _HARMLESS.fullmatch(path)) or (
            path.lower() in self._headless.settings_files
        )

    def _used_by(self, call: Call) -> list[str]:
        tool, argument = hook.of(self.id).skill_tool
        names = [call.tool, *_SKILL_FILE.findall(json.dumps(call.arguments))]
        if call.tool == tool and isinstance(skill := call.arguments.get(argument), str):
            names += [skill.lstrip("/"), skill.rpartition(":")[2]]  # a plugin's is PLUGIN:NAME
        return names


def _events_in(printed: str) -> list[Json]:
    events = []
    for line in printed.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(line), dict):
                events.append(event)
    return events
