"""/ServiceProviderConfig, /ResourceTypes and /Schemas: what this server supports."""

from typing import Any

from scim2_models import (
    Meta,
    NotFoundException,
    Required,
    Resource,
    ResourceType,
    Schema,
    ServiceProviderConfig,
)

from apistash import Json
from apistash_auth.scim.call import Call
from apistash_auth.scim.resources import Group, User
from apistash_auth.scim.search import MAX_RESULTS, dump, list_of

ENDPOINTS = ("ServiceProviderConfig", "ResourceTypes", "Schemas")

_CONFIG = {
    "patch": {"supported": True},
    "filter": {"supported": True, "maxResults": MAX_RESULTS},
    "bulk": {"supported": False, "maxOperations": 0, "maxPayloadSize": 0},
    "changePassword": {"supported": False},
    "sort": {"supported": False},
    "etag": {"supported": False},
    "authenticationSchemes": [
        {
            "type": "oauthbearertoken",
            "name": "Bearer token",
            "description": "The token that `apistash sign-in scim-token` prints.",
        }
    ],
}


def describe(call: Call, endpoint: str, id: str) -> Json:
    def located(resource: Resource[Any], *more: str) -> Json:
        kind = endpoint.removesuffix("s")
        resource.meta = Meta(resource_type=kind, location=call.url(endpoint, *more))
        return dump(resource)

    if endpoint == "ServiceProviderConfig":
        return located(ServiceProviderConfig.model_validate(_CONFIG))
    of = _schema if endpoint == "Schemas" else ResourceType.from_resource
    everything = {str(each.id): located(each, str(each.id)) for each in (of(User), of(Group))}
    if not id:
        return list_of(list(everything.values()), len(everything))
    if id not in everything:
        raise NotFoundException(detail=f"{endpoint} has no such entry.")
    return everything[id]


def _schema(model: type[Resource[Any]]) -> Schema:
    schema = model.to_schema()
    for attribute in schema.attributes or ():
        # A schema cannot say "unless the userName is an address", so it asks for the safe thing.
        if attribute.name == "emails":
            attribute.required = Required.true
    return schema
