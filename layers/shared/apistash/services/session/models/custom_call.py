"""The request and the result of running a Custom Tool."""

from typing import Any

from pydantic import Field

from apistash.models.base import Input, Model


class CustomCall(Input):
    nullable = frozenset({"arguments"})

    name: str = Field(description="The Custom Tool's name over MCP: custom_…")
    arguments: Any = Field(default={}, description="An object, which the tool's own schema judges.")


class CustomResult(Model):
    status: int = Field(description="The far end's HTTP status, 200 to 299.")
    content_type: str
    body: Any = Field(description="Parsed if it is JSON, else text. Secrets are redacted.")
