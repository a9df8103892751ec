"""The least that a function on these libraries does: validate, read once, log, count, answer."""

import json
from typing import Any

from aws_lambda_powertools import Logger, Metrics
from given import reply_after_one_read
from pydantic import BaseModel

logger, metrics = Logger(service="floor"), Metrics(namespace="floor")


class Arguments(BaseModel):
    primary_agent: bool = False
    state: str = ""


def handler(event: dict[str, Any], _: object) -> dict[str, Any]:
    message, is_mcp = json.loads(event["body"]), event["rawPath"] == "/mcp"
    Arguments.model_validate(message["params"]["arguments"] if is_mcp else message)
    reply = reply_after_one_read()
    logger.info("call")
    metrics.add_metric("Calls", "Count", 1)
    metrics.flush_metrics()
    if not is_mcp:
        return {"statusCode": 200, "body": json.dumps(reply)}
    result = {"content": [{"type": "text", "text": json.dumps(reply)}], "structuredContent": reply}
    return {"statusCode": 200, "body": json.dumps({"id": message["id"], "result": result})}
