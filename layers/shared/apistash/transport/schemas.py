"""JSON Schemas from the models, in the plain form that every MCP client accepts."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from apistash import Json
from apistash.models.base import Input, Model


class _Untitled(GenerateJsonSchema):
    """Titles that repeat the names would only spend a model's tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return _without(super().model_schema(schema), "title")

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        return _without(super().typed_dict_schema(schema), "title")

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return _without(super().tagged_union_schema(schema), "discriminator")


class Plain(_Untitled):
    """An input's optional fields do not advertise null, since null is refused."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        # Clients check results against the schema, and these can be left out of a result.
        may_be_absent = field.get("required") is False or field.get("serialization_exclude_if")
        return not may_be_absent and super().field_is_required(field, total)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        if issubclass(model := schema["cls"], Input):
            for name, field in generated["properties"].items():
                if name not in model.nullable and {"type": "null"} in field.get("anyOf", ()):
                    field.update(field.pop("anyOf")[0])
                    field.pop("default", None)
        return generated


@cache
def input_schema(model: type[Input]) -> Json:
    return _inlined(model.model_json_schema(schema_generator=Plain))


@cache
def output_schema(model: type[Model]) -> Json:
    return _inlined(model.model_json_schema(schema_generator=Plain, mode="serialization"))


def _inlined(schema: Json) -> Json:
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]] | _without(node, "$ref")
        return {name: inline(value) for name, value in node.items()}

    return dict(inline(schema))


def _without(schema: Json, name: str) -> Json:
    return {key: value for key, value in schema.items() if key != name}
