"""The function's requests fit its role's conditions on keys, which no emulator enforces."""

from fnmatch import fnmatchcase

import pytest

from apistash_cli.local import template
from tests.support.reviewing import TEAM

_ACTIONS = {"Get": "GetItem", "Put": "PutItem", "Delete": "DeleteItem", "Update": "UpdateItem"}


def touched(sent):
    """Each (action, table, partition) that IAM judges in a request."""
    request = sent.request
    if sent.operation == "Query":
        yield "Query", request["TableName"], request["ExpressionAttributeValues"][":pk"]["S"]
    elif sent.operation == "BatchWriteItem":
        for table, writes in request["RequestItems"].items():
            for write in writes:
                yield "BatchWriteItem", table, write["DeleteRequest"]["Key"]["pk"]["S"]
    else:
        for [(kind, body)] in (each.items() for each in request["TransactItems"]):
            key = body.get("Key") or body["Item"]
            yield _ACTIONS.get(kind, f"{kind}Item"), body["TableName"], key["pk"]["S"]


def is_allowed(action, table, partition):
    def listed(value):
        return value if isinstance(value, list) else [value]

    [policy] = template.functions()["WebhooksFunction"]["Policies"]
    return any(
        fnmatchcase(partition, pattern)
        for each in policy["Statement"]
        if f"dynamodb:{action}" in listed(each["Action"])
        for resource in listed(each["Resource"])
        if template.table_name(resource["GetAtt"].removesuffix(".Arn")) == table
        for pattern in each["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
    )


@pytest.mark.thorough
def test_the_role_allows_what_the_function_asks_and_not_what_others_do(world, receiver, later):
    def delete(_):
        with world.wire.recording() as by_manage:
            world.admin("webhooks/delete", name="ann")
        of_others.extend(by_manage)
        return 400

    for owner in ("ann", world.connect("key", admin=True, teams=["legal"]), None):
        receiver.add(world, owner or "operator", by=owner)
    receiver.secret, of_others, asked = None, [], set()
    for status in (200, 400, 503, delete):
        receiver.status = status
        if status is delete:
            for name in ("key", "operator"):
                world.admin("webhooks/delete", name=name)
        world.put(f"a{len(asked)}-{len(receiver.server.seen)}", TEAM)
        with world.wire.recording() as sent:
            later(minutes=20)
        own = (each for each in sent if not any(each is other for other in of_others))
        asked |= {each for request in own for each in touched(request)}
    asked = {each for each in asked if each[1] != "apistash-audit"}  # the local stream's reads
    assert [each for each in asked if not is_allowed(*each)] == []
    assert {each[0] for each in asked} == {
        "GetItem",
        "Query",
        "PutItem",
        "DeleteItem",
        "BatchWriteItem",
    }

    account = world.admin("accounts/get")["id"]
    assert not is_allowed("PutItem", "apistash-access", f"{account}#members")
    assert not is_allowed("GetItem", "apistash-content", f"{account}#rules")
