"""An evaluation: what its runner reports of each case, and what follows from that."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from apistash.models.base import Input, Model, invalid
from apistash.models.fields import NOT_BLANK, characters, entries

MAX_CASES, MAX_REPEATS = 2000, 20
LINE_CHARACTERS, TEXT_CHARACTERS = 200, 1200
MAX_FAILED, MAX_LEFT_OUT = 5, 20

Line = Annotated[str, characters(LINE_CHARACTERS)]
Excerpt = Annotated[str, characters(TEXT_CHARACTERS)]


class Side(Input):
    """How one case went with one version. `answer` and `failed` are those of a typical run."""

    runs: int = Field(ge=1, le=MAX_REPEATS, description="Those that have a score.")
    passed: int = Field(ge=0)
    tokens: int = Field(default=0, ge=0, le=10**10, description="For each run. 0 if not known.")
    answer: Excerpt = ""
    failed: Annotated[list[Line], entries(MAX_FAILED)] = []

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.passed > self.runs:
            raise invalid("must not be more than `runs`", "passed")
        return self

    @property
    def rate(self) -> float:
        return self.passed / self.runs


class CaseResult(Input):
    name: Line = ""
    prompt: Excerpt = ""
    before: Side
    after: Side

    @property
    def difference(self) -> float:
        return self.after.rate - self.before.rate


class Report(Input):
    runner: Annotated[Line, NOT_BLANK] = Field(description="The client, or the endpoint's host.")
    model: Line = ""
    source: Line = Field(default="", description="Where the cases came from.")
    cases: Annotated[list[CaseResult], entries(MAX_CASES), Field(min_length=1)]
    left_out: Annotated[list[Line], entries(MAX_LEFT_OUT)] = Field(
        default=[], description="The checks that could not run, and the runs that have no score."
    )


class Pair(Model):
    before: float
    after: float


class Summary(Model):
    """Rates and differences are shares of 1."""

    verdict: Literal["better", "worse", "unclear"]
    difference: float
    interval: tuple[float, float]
    pass_rate: Pair
    tokens: Pair | None = Field(description="For each run, if the runner counts them.")
    case_count: int
    run_count: int
    improved: int
    worsened: int
    cases_needed: int | None = Field(description="If it is unclear: about how many it would take.")


class Evaluation(Model):
    """A report as a proposal keeps it."""

    author: str
    at: datetime
    on_revision: int
    digest: str = Field(description="Of the whole report, so one that is sent twice is kept once.")
    runner: str
    model: str
    source: str
    summary: Summary
    changed: list[CaseResult] = Field(
        description="Some of the cases that changed, the worst first."
    )
    left_out: list[str]

    def without_answers(self) -> Self:
        cases = [
            case.but(before=case.before.but(answer=""), after=case.after.but(answer=""))
            for case in self.changed
        ]
        return self.but(changed=cases)
