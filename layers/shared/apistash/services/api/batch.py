"""Runs several admin operations for one HTTP request, each as if it had been sent alone."""

import time
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from apistash.models.base import Input, Model
from apistash.models.errors import Refusal
from apistash.models.fields import characters, entries
from apistash.operations import MAX_BATCH
from apistash.services.api.table import OPERATIONS

# No operation starts later than this, so the last one keeps most of the gateway's 30 seconds.
BATCH_SECONDS = 5
# No operation starts once the answers are this large, so the reply fits Lambda's 6 MB.
ANSWER_BYTES = 1_000_000


class Step(Input):
    operation: Annotated[str, characters(64)]
    request: dict[str, Any] = Field(default={}, description="That operation's body.")


class Batch(Input):
    steps: Annotated[list[Step], entries(MAX_BATCH), Field(min_length=1)]


class BatchResult(Model):
    """The steps after those that it accounts for were not run. Send them again."""

    answers: list[dict[str, Any]] = Field(description="One for each step that was done.")
    error: dict[str, Any] | None = Field(
        default=None, description="The error of the step after those, if that ended the batch."
    )


def run_batch(batch: Batch, perform: Callable[[int, Step], Model]) -> BatchResult:
    """Runs the steps in order, until one fails or the time or the reply's room is used up.

    The first step always runs, so a caller who sends the rest again comes to an end.
    """
    answers: list[dict[str, Any]] = []
    deadline, room = time.monotonic() + BATCH_SECONDS, ANSWER_BYTES
    for index, step in enumerate(batch.steps):
        try:
            answer = perform(index, step)
        except Refusal as refusal:
            return BatchResult.model_validate({"answers": answers} | refusal.as_json())
        room -= len(answer.as_bytes())
        if room < 0 and answers and not OPERATIONS[step.operation].writes:
            break  # a read can fill a reply by itself, and it is safe to send again
        answers.append(answer.model_dump(mode="json"))
        if room < 0 or time.monotonic() > deadline:
            break
    return BatchResult(answers=answers)
