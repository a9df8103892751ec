"""The table of the /v1/sync routes. Dispatch and OpenAPI both read it."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import Field, RootModel

from apistash.models.base import Input, Model
from apistash.services.call import Call
from apistash.services.sync import download_models as m
from apistash.services.sync.check import check
from apistash.services.sync.check_models import Changed, Check, Noted, Unchanged, Used
from apistash.services.sync.download import definitions, download, files
from apistash.services.sync.used import used


class Manifest(RootModel[Annotated[Unchanged | Changed, Field(discriminator="status")]], Model):
    pass


class Route(NamedTuple):
    summary: str
    request: type[Input]
    response: type[Model]
    run: Callable[[Call, Any], Model]


ROUTES = {
    "/v1/sync": Route(
        "List what a key is served, or say that it has not changed", Check, Manifest, check
    ),
    "/v1/sync/definitions": Route(
        "Read served definitions", m.ReadDefinitions, m.Definitions, definitions
    ),
    "/v1/sync/files": Route("Read a served Skill's files", m.ReadFiles, m.Files, files),
    "/v1/sync/download": Route(
        "Read many served definitions and folders' files at once",
        m.Download,
        m.Downloaded,
        download,
    ),
    "/v1/sync/used": Route("Say what a session was given, to be counted", Used, Noted, used),
}
