"""Holds each function's DynamoDB requests to its role in the template, as IAM would.

moto allows everything, and ministack ignores conditions on keys.
"""

import sys
from fnmatch import fnmatchcase
from functools import cache

from apistash_cli.local import template


class RoleSession:
    """A function's AWS session. A request that its role does not allow fails, and is printed."""

    def __init__(self, session, function):
        self._session, self._function = session, function

    def __getattr__(self, name):
        return getattr(self._session, name)

    def create_client(self, service, **options):
        client = self._session.create_client(service, **options)
        client.meta.events.register("provide-client-params.dynamodb", self._check)
        return client

    def _check(self, params, model, **_):
        for asked in _judged(model.name, params):
            if not is_allowed(self._function, *asked):
                print(told := f"{self._function}'s role does not allow {asked}", file=sys.stderr)
                raise PermissionError(told)


def is_allowed(function, action, table, partition):
    patterns = _patterns(function, f"dynamodb:{action}", table)
    return any(pattern == "*" or fnmatchcase(partition, pattern) for pattern in patterns)


def _judged(operation, request):
    """Each (action, table, partition) that IAM judges in a request."""
    if operation == "Query":
        yield operation, request["TableName"], request["ExpressionAttributeValues"][":pk"]["S"]
    elif operation == "BatchGetItem":
        for table, read in request["RequestItems"].items():
            yield from ((operation, table, key["pk"]["S"]) for key in read["Keys"])
    elif operation == "BatchWriteItem":
        for table, writes in request["RequestItems"].items():
            yield from ((operation, table, _partition(*write.values())) for write in writes)
    elif operation.startswith("Transact"):
        for [(kind, body)] in (each.items() for each in request["TransactItems"]):
            yield f"{kind}Item", body["TableName"], _partition(body)
    else:
        yield operation, request["TableName"], _partition(request)


def _partition(body):
    return (body.get("Key") or body["Item"])["pk"]["S"]


@cache
def _patterns(function, action, table):
    """The partitions of a table in which a function may take an action."""
    managed = template.resources("AWS::IAM::ManagedPolicy")
    found = []
    for policy in template.functions()[function].get("Policies", ()):
        document = managed[policy["Ref"]]["PolicyDocument"] if "Ref" in policy else policy
        for each in document["Statement"]:
            if action in _listed(each["Action"]) and table in map(
                _table, _listed(each["Resource"])
            ):
                keys = each.get("Condition", {}).get("ForAllValues:StringLike", {})
                found += keys.get("dynamodb:LeadingKeys", ["*"])
    return found


def _table(resource):
    return template.table_name(resource["GetAtt"].removesuffix(".Arn"))


def _listed(value):
    return value if isinstance(value, list) else [value]
