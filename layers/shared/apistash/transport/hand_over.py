"""Hands a call to another function, with the caller's own key. It never runs twice."""

import base64
from contextlib import closing
from typing import Any

from botocore.exceptions import ClientError
from pydantic_core import from_json, to_json

from apistash.models.errors import Refusal
from apistash.store.failures import attempts
from apistash.transport.runtime import Exchange

INVOKE_TIMEOUT_SECONDS = 27
THROTTLE_PATIENCE_SECONDS = 1.5  # the two together fit in this function's own 29


class FunctionFailed(Exception):
    pass


def hand_over(exchange: Exchange, function: str, path: str, body: object) -> bytes:
    """The other function's result, or its refusal raised here."""
    event = {
        "version": "2.0",
        "rawPath": path,
        "account": exchange.request.account,  # no event of API Gateway's has this field
        "handedOver": True,  # nor this one, by which the call is counted only once
        "headers": {
            "authorization": exchange.request.authorization,
            "user-agent": exchange.request.headers.get("user-agent", ""),
        },
        "requestContext": {"requestId": exchange.request_id, "http": {"method": "POST"}},
        "body": base64.b64encode(to_json(body)).decode(),
        "isBase64Encoded": True,
    }
    # Lambda drops idle connections, and a call that failed on one could not safely be sent again.
    # Closing the client closes its connection, and its next call opens a new one.
    with closing(exchange.runtime.client("lambda", INVOKE_TIMEOUT_SECONDS)) as client:
        reply = _invoke(client, function, to_json(event))
        if reply.get("FunctionError"):
            raise FunctionFailed
        response = from_json(reply["Payload"].read())
    text: str = response["body"]
    result = base64.b64decode(text) if response.get("isBase64Encoded") else text.encode()
    if response["statusCode"] != 200:
        raise Refusal(**from_json(result)["error"])
    return result


def _invoke(client: Any, function: str, payload: bytes) -> Any:
    """Sends again only after throttling, the one failure that shows that nothing ran."""
    for _ in attempts(THROTTLE_PATIENCE_SECONDS):
        try:
            return client.invoke(FunctionName=function, Payload=payload)
        except ClientError as error:
            if error.response["Error"].get("Code") != "TooManyRequestsException":
                raise
            throttled = error
    raise throttled
