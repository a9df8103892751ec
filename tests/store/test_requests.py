"""The reads that skip botocore's serializer reach DynamoDB just as its own would."""

from types import SimpleNamespace

import botocore.session
import pytest
from botocore.awsrequest import AWSResponse

from apistash.store.dynamo import Dynamo
from apistash.store.layout import Address
from apistash.transport.runtime import client_config

AT = Address("content", 'é"\\\n😀\ud800', "a/")


class Wire:
    """A client whose requests are kept, and not sent."""

    def __init__(self):
        self.client = botocore.session.get_session().create_client(
            "dynamodb", "eu-west-1", config=client_config(2), **CREDENTIALS
        )
        self.client.meta.events.register("provide-client-params", self._asked)
        self.client.meta.events.register("before-send", self._sent)

    def _asked(self, params, **_):
        self.params = dict(params)

    def _sent(self, request, **_):
        headers = [request.headers[name] for name in ("x-amz-target", "content-length")]
        self.request = request.url, headers, request.body
        raw = SimpleNamespace(stream=lambda: [b'{"Responses": [], "Items": []}'])
        return AWSResponse(request.url, 200, {}, raw)


# Lambda's credentials name the account, and botocore then picks that account's endpoint.
CREDENTIALS = {
    "aws_access_key_id": "test",
    "aws_secret_access_key": "test",
    "aws_account_id": "123456789012",
}


@pytest.mark.parametrize(
    ("operation", "read"),
    [
        ("transact_get_items", lambda dynamo: dynamo.snapshot([AT, AT._replace(sk="b")])),
        ("query", lambda dynamo: list(dynamo.query(AT, "b", backward=True, page=3))),
    ],
)
def test_a_read_has_the_address_and_the_bytes_that_botocore_gives_it(operation, read):
    ours, plain = Wire(), Wire()
    read(Dynamo(ours.client, {"content": "things"}))
    getattr(plain.client, operation)(**ours.params)
    assert ours.request == plain.request
    url, _, body = ours.request
    assert url == "https://123456789012.ddb.eu-west-1.amazonaws.com/"
    assert b'"TableName": "things"' in body
