"""The OpenAPI description of /v1, generated from the declarations of tools and operations."""

from functools import cache

from pydantic import ConfigDict
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from apistash import Json, __version__
from apistash.models.base import Model
from apistash.models.definitions.by_type import model_of
from apistash.models.errors import Code
from apistash.models.kinds import KINDS
from apistash.services.api.batch import Batch, BatchResult
from apistash.services.api.table import OPERATIONS
from apistash.services.registry import every_tool
from apistash.services.session.models.custom_call import CustomCall, CustomResult
from apistash.services.sync.routes import ROUTES as SYNC_ROUTES
from apistash.transport.schemas import Plain


class ErrorDetail(Model):
    model_config = ConfigDict(extra="allow")

    code: Code
    message: str


class Error(Model):
    error: ErrorDetail


@cache
def document() -> Json:
    routes: list[tuple[str, str, str, type[Model], type[Model]]] = []
    for tool in every_tool():
        path = (
            f"/v1/{tool.name}"
            if tool.name in ("bootstrap", "agent_context")
            else f"/v1/tools/{tool.name}"
        )
        routes.append((path, tool.title, tool.description, tool.arguments, tool.result))
    calling = "Runs one by its name over MCP, as tools/list gives it."
    routes.append(
        ("/v1/custom_tools/call", "Call a Custom Tool", calling, CustomCall, CustomResult)
    )
    for path, route in SYNC_ROUTES.items():
        routes.append((path, route.summary, "Needs: any key.", route.request, route.response))
    for op in OPERATIONS.values():
        routes.append(
            (f"/v1/admin/{op.name}", op.summary, f"Needs: {op.needs}.", op.request, op.response)
        )
    each = "Needs: any key. Each step needs what its operation needs."
    routes.append(("/v1/admin/batch", "Run several operations in order", each, Batch, BatchResult))

    models: list[tuple[type[Model], JsonSchemaMode]] = [(Error, "serialization")]
    models += [(model_of(type), "validation") for type in KINDS]
    for *_, request, response in routes:
        models += [(request, "validation"), (response, "serialization")]
    refs, schemas = models_json_schema(
        models, ref_template="#/components/schemas/{model}", schema_generator=Plain
    )

    def content(model: type[Model], mode: JsonSchemaMode) -> Json:
        return {"content": {"application/json": {"schema": refs[model, mode]}}}

    paths = {
        path: {
            "post": {
                "operationId": path.removeprefix("/v1/").replace("/", "_"),
                "tags": ["admin" if path.startswith("/v1/admin/") else "tools"],
                "summary": summary,
                "description": description,
                "requestBody": {"required": True} | content(request, "validation"),
                "responses": {
                    "200": {"description": "Done"} | content(response, "serialization"),
                    "default": {"description": "Refused"} | content(Error, "serialization"),
                },
            }
        }
        for path, summary, description, request, response in routes
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "apistash", "version": __version__},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }
