"""Makes one run and scores it, trying again when something outside fails."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from apistash import Json
from apistash_cli.evals import checks, judge
from apistash_cli.evals.plan import Run
from apistash_cli.evals.project import throwaway
from apistash_cli.evals.redaction import Redactor
from apistash_cli.evals.runner import Given, NoScore, Runner
from apistash_cli.evals.saved import Saved

T = TypeVar("T")

# The seconds before each further try, unless the other end names a wait.
PAUSES, LONGEST_PAUSE = (1, 4), 60
_ANSWER_CHARACTERS = 10_000


class Score(NamedTuple):
    # The checks that it did not pass.
    failed: list[str]
    answer: str
    tokens: int
    model: str


@dataclass
class Scorer:
    runner: Runner
    model: str
    judge_model: str
    seconds: float
    saved: Saved
    redact: Redactor
    # Where the projects are made.
    folder: Path
    # Once it is set, every program that is running is ended.
    stop: Event = field(default_factory=Event)

    def finished(self, run: Run) -> Score | None:
        """Its score, if an earlier command got that far."""
        kept = self.saved.get(run.key)
        return Score(**kept["score"]) if kept and not kept["to_judge"] else None

    def score(self, run: Run) -> Score:
        # It is saved before it is judged, so a judge that fails does not cost the run.
        if not (kept := self.saved.get(run.key)):
            self.saved.put(run.key, kept := self._with_tries(lambda: self._attempt(run)))
        score = Score(**kept["score"])
        if work := kept["to_judge"]:
            grades = self._with_tries(lambda: self._grades(work, run.sentences))
            untrue = (each for each, holds in zip(run.sentences, grades, strict=True) if not holds)
            score.failed.extend(self.redact(f"judge: {each}") for each in untrue)
            self.saved.put(run.key, {"score": score._asdict(), "to_judge": ""})
        return score

    def _attempt(self, run: Run) -> Json:
        case, given = run.case, run.given
        with throwaway(self.folder, given.files, self.seconds, self.stop) as project:
            attempt = self.runner.run(given, project, self.model)
            work = ""
            if run.sentences:
                task = self.runner.given(case, None).prompt  # the same for both sides
                work = judge.work_of(task, attempt, project, given.files)
            # Commands go last, since one can make a file that another check looks for.
            own = (each for each in case.checks if each.kind != "judge")
            in_order = sorted(own, key=lambda each: each.kind == "command")
            failed = [str(it) for it in in_order if not checks.passes(it, attempt, project)]
        answer = self.redact(attempt.answer, _ANSWER_CHARACTERS)
        score = Score(list(map(self.redact, failed)), answer, attempt.tokens, attempt.model)
        return {"score": score._asdict(), "to_judge": self.redact(work)}

    def _grades(self, work: str, sentences: list[str]) -> list[bool]:
        asked = Given(judge.question(work, sentences))
        with throwaway(self.folder, {}, self.seconds, self.stop) as project:
            reply = self.runner.run(asked, project, self.judge_model).answer
        return judge.grades_in(reply, len(sentences))

    def _with_tries(self, step: Callable[[], T]) -> T:
        for pause in PAUSES:
            try:
                return step()
            except NoScore as failure:
                seconds = pause if failure.wait is None else min(failure.wait, LONGEST_PAUSE)
                if not failure.may_pass or self.stop.wait(seconds):
                    raise
        return step()
