"""What every peer is given: apistash's DynamoDB client and its tuning, its request, its reply."""

import json
import os
from pathlib import Path

import botocore.session
from botocore.config import Config

_GIVEN = json.loads(Path(os.environ["GIVEN"]).read_bytes())
_DYNAMODB = botocore.session.get_session().create_client(
    "dynamodb", config=Config(**_GIVEN["config"])
)


# These skip botocore's walk of every attribute, as apistash's store does.
def _serialize(params: dict, context: dict, **_: object) -> None:
    context["body"] = json.dumps(params).encode()
    params.clear()


def _attach(params: dict, context: dict, **_: object) -> None:
    params["body"] = context["body"]


def _parse(response_dict: dict, customized_response_dict: dict, **_: object) -> None:
    customized_response_dict.update(json.loads(response_dict["body"]))
    response_dict["body"] = b"{}"


_DYNAMODB.meta.events.register("before-parameter-build.dynamodb", _serialize)
_DYNAMODB.meta.events.register("before-call.dynamodb", _attach)
_DYNAMODB.meta.events.register("before-parse.dynamodb", _parse)


def reply_after_one_read() -> dict[str, object]:
    if not _DYNAMODB.transact_get_items(**_GIVEN["read"])["Responses"]:
        raise LookupError("The store gave no items.")
    return dict(_GIVEN["reply"])
