"""Makes an evaluation's runs, some at a time, and stops when going on would be useless."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from apistash_cli.evals.plan import Run
from apistash_cli.evals.runner import NoScore, Unreachable
from apistash_cli.evals.scoring import Score, Scorer

# By each run's key: its score, or why it has none.
Outcomes = dict[str, Score | str]

# If this many cases in a row get no score, the client or endpoint must be broken.
_CASES_IN_A_ROW = 3
_SECONDS_TO_END = 2


def make_runs(
    runs: list[Run], scorer: Scorer, at_once: int, tell: Callable[[int], None]
) -> Outcomes:
    """Makes the runs, and tells how many have ended. Raises `Unreachable` if it gives up."""
    waiting, ended = deque(runs), SimpleQueue[tuple[Run, Score | Exception]]()

    def work() -> None:
        with suppress(IndexError):
            while not scorer.stop.is_set():
                run = waiting.popleft()
                try:
                    ended.put((run, scorer.score(run)))
                except Exception as error:
                    ended.put((run, error))

    # A request cannot be interrupted, and must not keep the command from ending.
    workers = [Thread(target=work, daemon=True) for _ in range(at_once)]
    outcomes: Outcomes = {}
    failing = set[str]()
    try:
        for worker in workers:
            worker.start()
        while len(outcomes) < len(runs):
            run, outcome = ended.get()
            if isinstance(outcome, Score):
                outcomes[run.key] = outcome
                failing.clear()
            elif isinstance(outcome, NoScore) and not isinstance(outcome, Unreachable):
                outcomes[run.key] = str(outcome)
                failing.add(run.case.task_id)
                if len(failing) >= _CASES_IN_A_ROW:
                    raise Unreachable(f"{outcome}, in {len(failing)} cases in a row")
            else:
                raise outcome
            tell(len(outcomes))
    finally:
        scorer.stop.set()
        deadline = time.monotonic() + _SECONDS_TO_END
        for worker in filter(Thread.is_alive, workers):
            worker.join(max(deadline - time.monotonic(), 0))
    return outcomes
