"""Finds the model of a type's definition."""

from importlib import import_module

from apistash.models.definitions.base import Definition
from apistash.models.kinds import KINDS, ContentType


def model_of(content_type: ContentType) -> type[Definition]:
    # Imported on first use, so that a task's cold start loads no definition.
    module, _, name = KINDS[content_type].model.partition(".")
    model: type[Definition] = getattr(import_module(f"apistash.models.definitions.{module}"), name)
    return model
