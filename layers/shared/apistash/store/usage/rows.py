"""Where the usage table's rows live, and the conditional writes that change them."""

from typing import Any

from apistash.models.records.core import new_id
from apistash.store import layout
from apistash.store.dynamo import ConditionsFailed, Dynamo
from apistash.store.failures import Stale
from apistash.store.layout import Address, Item

Action = dict[str, Any]

FORMAT = {"N": "2"}


def seen(stream: str, span: int) -> Address:
    return Address("usage", f"seen#{stream}", str(span))


def calls(connection_id: str, minute: int) -> Address:
    return Address("usage", f"calls#{connection_id}", str(minute))


def inbox(account: str = "", id: str = "") -> Address:
    return Address("usage", "inbox", f"{account} {id}" if account else "")


def round_of(account: str) -> Address:
    return Address("usage", f"{account}#round", "round")


def sheet(account: str, name: str, shard: int) -> Address:
    return Address("usage", f"{account}#sheets#{shard}", name)


def text_in(item: Item) -> str:
    layout.require_known_format(item)
    return str(item["data"]["S"])


def discard_at(moment: float) -> Item:
    return {"discard_at": {"N": str(int(moment))}}


def put(dynamo: Dynamo, at: Address, attributes: Item, read: Item | None = None) -> Action:
    """Replaces the row that was `read`, or makes one where none was. It fails if that changed."""
    condition: dict[str, Any] = {"ConditionExpression": "attribute_not_exists(pk)"}
    if read:
        condition = {
            "ConditionExpression": "#revision = :revision",
            "ExpressionAttributeNames": {"#revision": "revision"},
            "ExpressionAttributeValues": {":revision": read["revision"]},
        }
    item = at.key | {"format": FORMAT, "revision": {"S": new_id()}} | attributes
    return {"Put": {"TableName": dynamo.tables["usage"], "Item": item, **condition}}


def commit(dynamo: Dynamo, actions: list[Action]) -> None:
    try:
        dynamo.transact(actions, new_id())
    except ConditionsFailed:
        raise Stale from None
