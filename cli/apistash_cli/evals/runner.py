"""What the two ways of reaching a model have in common."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from apistash_cli.clients.formats import File
from apistash_cli.clients.headless import Plugin
from apistash_cli.evals.cases import Case
from apistash_cli.evals.project import Project
from apistash_cli.evals.subject import Version


class NoScore(Exception):
    """A run failed for a cause that says nothing about the item. The message is a clause."""

    def __init__(self, cause: str, *, may_pass: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        # Whether another try could go better, and how many seconds to leave before it.
        self.may_pass, self.wait = may_pass, wait


class Unreachable(NoScore):
    """No other run would go better, so the evaluation stops."""


class Given(NamedTuple):
    """All that a run starts with."""

    prompt: str
    files: Mapping[str, File] = {}
    # For an endpoint. A client gets its instructions from files.
    system: str = ""
    may_run: tuple[str, ...] = ()
    plugin: Plugin | None = None
    # What of the item this runner cannot give the model, each as a clause.
    lost: tuple[str, ...] = ()


class Attempt(NamedTuple):
    answer: str
    # The tools that it called and the skills that it loaded, in lower case.
    used: frozenset[str] = frozenset()
    # Each call, for a judge to read.
    steps: tuple[str, ...] = ()
    tokens: int = 0
    model: str = ""


class Runner(Protocol):
    # For people. It is attached to a proposal, so it holds no secret.
    title: str
    # Tells it from other runners, so that an evaluation resumes only with the same one.
    id: str
    has_tools: bool
    # The values that it sends as credentials, besides those in the environment.
    secrets: list[str]

    def given(self, case: Case, version: Version | None) -> Given: ...

    def would_run(self, cases: list[Case], versions: list[Version]) -> list[str]:
        """What in them could run on this machine, besides the cases' checks."""

    def run(self, given: Given, project: Project, model: str) -> Attempt: ...
