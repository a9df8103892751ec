"""Every test's functions are held to their roles. This shows that the roles refuse something."""

import pytest

from tests.support.roles import is_allowed


@pytest.mark.parametrize(
    ("function", "action", "table", "allowed", "refused"),
    [
        ("WebhooksFunction", "PutItem", "apistash-access", "outbox#a", "a#members"),
        ("WebhooksFunction", "GetItem", "apistash-content", "space#a", "a#rules"),
        ("AuthFunction", "GetItem", "apistash-content", "space#a", "a#rules"),
    ],
)
def test_a_role_reaches_only_some_partitions(function, action, table, allowed, refused):
    assert is_allowed(function, action, table, allowed)
    assert not is_allowed(function, action, table, refused)


@pytest.mark.parametrize("reader", ["Mcp", "Bootstrap", "AgentContext", "Delivery", "CustomTool"])
def test_a_function_that_reads_cannot_write(empty, reader):
    def write(function):
        client = empty.stack.functions[f"{function}Function"].session.create_client("dynamodb")
        client.put_item(TableName="apistash-content", Item={"pk": {"S": "a"}, "sk": {"S": "b"}})

    write("Manage")
    with pytest.raises(PermissionError):
        write(reader)
