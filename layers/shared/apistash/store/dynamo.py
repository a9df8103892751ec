"""DynamoDB requests: always consistent, every page followed, retried while that can help."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from pydantic_core import from_json

from apistash.store.failures import StoreFailure, StoreFull, attempts
from apistash.store.layout import Address, AnyTable, Item, Table

# A failing request is sent again until its time is up, and at least this many times in all.
TRIES_ON_FAULT = 3
PATIENCE_SECONDS = 4
# DynamoDB takes up an interrupted transaction only on a retry 5 seconds or more after the first.
WRITE_PATIENCE_SECONDS = 10

_CONFLICTS = {
    "TransactionConflict",
    "TransactionConflictException",
    "TransactionInProgressException",
}
_THROTTLES = {
    "ProvisionedThroughputExceeded",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingError",
    "ThrottlingException",
}


class ConditionsFailed(Exception):
    def __init__(self, positions: set[int]) -> None:
        self.positions = positions


class Dynamo:
    """The client must not retry by itself: botocore would give up on a cancelled transaction."""

    def __init__(self, client: Any, tables: Mapping[Table, str], usage_table: str = "") -> None:
        self._client = client
        self.tables: dict[AnyTable, str] = {"usage": usage_table} if usage_table else {}
        self.tables.update(tables.items())
        # These hold no binary, so botocore's slow walk of every attribute would change nothing.
        for operation in ("TransactGetItems", "Query"):
            for event, handler in (
                (f"before-parameter-build.dynamodb.{operation}", _serialize),
                (f"before-call.dynamodb.{operation}", _attach),
                (f"before-parse.dynamodb.{operation}", _parse),
            ):
                client.meta.events.register(event, handler, event)  # named, so added only once

    def snapshot(self, addresses: Sequence[Address]) -> list[Item | None]:
        gets = [{"Get": {"TableName": self.tables[at.table], "Key": at.key}} for at in addresses]
        responses = self._send("transact_get_items", TransactItems=gets)["Responses"]
        return [(response or {}).get("Item") for response in responses]

    def transact(self, actions: list[dict[str, Any]], token: str) -> None:
        self._send("transact_write_items", TransactItems=actions, ClientRequestToken=token)

    def get_many(self, addresses: Sequence[Address]) -> dict[Address, Item]:
        """Those of the items, all of one table, that exist. Not a snapshot."""
        found: dict[Address, Item] = {}
        for batch in _batches(addresses, 100):
            table, name = batch[0].table, self.tables[batch[0].table]
            wanted = {name: {"Keys": [at.key for at in batch], "ConsistentRead": True}}
            for reply in self._drain("batch_get_item", wanted, "UnprocessedKeys"):
                for item in reply["Responses"].get(name, ()):
                    found[Address(table, item["pk"]["S"], item["sk"]["S"])] = item
        return found

    def delete_many(self, addresses: Sequence[Address]) -> None:
        for batch in _batches(addresses, 25):
            deletes: dict[str, list[object]] = {}
            for at in batch:
                deletes.setdefault(self.tables[at.table], []).append(
                    {"DeleteRequest": {"Key": at.key}}
                )
            list(self._drain("batch_write_item", deletes, "UnprocessedItems"))

    def query(
        self, prefix: Address, after: str = "", *, backward: bool = False, page: int | None = None
    ) -> Iterator[Item]:
        """The items under a prefix, from past `prefix.sk + after`."""
        request: dict[str, Any] = {
            "TableName": self.tables[prefix.table],
            "KeyConditionExpression": "pk = :pk",
            "ExpressionAttributeValues": {":pk": {"S": prefix.pk}},
            "ConsistentRead": True,
            "ScanIndexForward": not backward,
        }
        if prefix.sk:
            request["KeyConditionExpression"] += " AND begins_with(sk, :prefix)"
            request["ExpressionAttributeValues"][":prefix"] = {"S": prefix.sk}
        if after:
            request["ExclusiveStartKey"] = prefix._replace(sk=prefix.sk + after).key
        if page:
            request["Limit"] = page
        while True:
            reply = self._send("query", **request)
            yield from reply["Items"]
            if not reply.get("LastEvaluatedKey"):
                return
            request["ExclusiveStartKey"] = reply["LastEvaluatedKey"]

    def _drain(self, operation: str, requests: Any, unprocessed: str) -> Iterator[Any]:
        for _ in attempts(PATIENCE_SECONDS, at_least=TRIES_ON_FAULT):
            reply = self._send(operation, RequestItems=requests)
            yield reply
            if not (requests := reply.get(unprocessed)):
                return
        raise StoreFailure(f"{operation}: items stayed unprocessed")

    def _send(self, operation: str, **request: Any) -> Any:
        writes = operation == "transact_write_items"
        seconds = WRITE_PATIENCE_SECONDS if writes else PATIENCE_SECONDS
        for _ in attempts(seconds, at_least=TRIES_ON_FAULT, longest_pause=0.5):
            try:
                return getattr(self._client, operation)(**request)
            except BotoCoreError as error:
                causes = {type(error).__name__}
            except ClientError as error:
                causes = _passing_causes(operation, error.response)
        raise StoreFailure(f"{operation}: {', '.join(sorted(causes))}")


def _serialize(params: Any, context: Any, **_: object) -> None:
    context["body"] = json.dumps(params).encode()
    params.clear()


def _attach(params: Any, context: Any, **_: object) -> None:
    params["body"] = context["body"]


def _parse(response_dict: Any, customized_response_dict: Any, **_: object) -> None:
    if response_dict["status_code"] == 200:
        customized_response_dict.update(from_json(response_dict["body"]))
        response_dict["body"] = b"{}"


def _passing_causes(operation: str, response: Any) -> set[str]:
    """Why a request failed, if sending it again may help. Raises otherwise."""
    reasons = [reason.get("Code") for reason in response.get("CancellationReasons", ())]
    failed = {index for index, code in enumerate(reasons) if code == "ConditionalCheckFailed"}
    if failed:
        raise ConditionsFailed(failed)
    causes: set[str] = set(reasons) - {"None", None} or {response["Error"].get("Code") or "unknown"}
    if "LocalDiskFull" in causes:
        raise StoreFull(f"{operation}: LocalDiskFull") from None
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if status >= 500 or causes <= _CONFLICTS | _THROTTLES | {"TransactionCanceledException"}:
        return causes
    # DynamoDB's own message can quote the request, so only the codes are kept.
    raise StoreFailure(f"{operation}: {', '.join(sorted(causes))}") from None


def _batches(addresses: Sequence[Address], size: int) -> Iterator[list[Address]]:
    distinct = list(dict.fromkeys(addresses))  # DynamoDB refuses a batch that names a key twice
    return (distinct[start : start + size] for start in range(0, len(distinct), size))
