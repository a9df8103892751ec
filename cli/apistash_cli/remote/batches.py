"""Sends many admin requests in few HTTP requests. The server runs each as if it came alone."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from apistash import Json
from apistash.operations import MAX_BATCH, AdminRequest
from apistash_cli.remote.api import Api, Refused, encoded
from apistash_cli.system.failure import Failure

# Well within what the server takes. A larger request goes alone.
BATCH_BYTES = 1_000_000
# These refusals are about the caller or the server, so every later request would get them too.
STOPS_ALL = ("unauthenticated", "restore_unfinished", "rate_limited")


class Batches:
    def __init__(self, api: Api) -> None:
        self._api, self._most = api, MAX_BATCH

    def fill(self, requests: Iterable[AdminRequest[Any]]) -> list[AdminRequest[Any]]:
        """The first of the requests, as many as go in one batch."""
        batch, room = list[AdminRequest[Any]](), BATCH_BYTES
        try:
            for request in islice(requests, self._most):
                if (room := room - len(encoded(request.fields))) < 0 and batch:
                    break
                batch.append(request)
        except Failure:  # a request that cannot be made is told of once it is the first
            if not batch:
                raise
        return batch

    def send(self, batch: Sequence[AdminRequest[Any]]) -> list[Json | Failure]:
        """The outcomes of the requests that were run. Only the last can be a failure.

        There is at least one. If this raises `Unconfirmed`, any of the requests may have run.
        """
        steps = [{"operation": each.operation, "request": each.fields} for each in batch]
        result = self._api.result_of("/v1/admin/batch", {"steps": steps})
        outcomes: list[Json | Failure] = result["answers"]
        if result["error"]:
            outcomes.append(self._api.failure_of(result["error"]))
        # What was not run is sent again. So while batches end early, they are kept short.
        ended_early = len(outcomes) < len(batch)
        self._most = min(MAX_BATCH, 2 * (len(outcomes) if ended_early else self._most))
        return outcomes


def answers(api: Api, requests: Sequence[AdminRequest[Any]]) -> Iterator[Json | Refused]:
    """The answer or refusal of each of some requests that do not depend on one another."""
    batches, done = Batches(api), 0
    while done < len(requests):
        for outcome in batches.send(batches.fill(requests[done : done + MAX_BATCH])):
            if isinstance(outcome, Failure) and (
                not isinstance(outcome, Refused) or outcome.code in STOPS_ALL
            ):
                raise outcome
            done += 1
            yield outcome
