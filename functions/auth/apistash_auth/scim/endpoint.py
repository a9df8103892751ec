"""Routes a request under /o/ACCOUNT/scim/v2, and turns what went wrong into a SCIM error."""

import re
import time
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError
from scim2_models import Error, NotFoundException, ResponseParameters, SCIMException

from apistash import Json
from apistash.models.errors import Code, Refusal
from apistash.store.failures import until_settled
from apistash.transport.codes import HTTP_STATUS
from apistash.transport.gateway import Response
from apistash_auth.scim import discovery
from apistash_auth.scim.call import Call
from apistash_auth.scim.groups import Groups
from apistash_auth.scim.resources import POLICY, require_short
from apistash_auth.scim.search import dump, search, wants_members
from apistash_auth.scim.users import Users
from apistash_auth.site import MAX_BODY_BYTES, Site

WORK_SECONDS = 15

_PATH = re.compile(r"/o/[^/]+/scim/v2(?:/([^/]+))?(?:/([^/]+))?/?")
_COLLECTIONS: dict[str, type[Users | Groups]] = {"Users": Users, "Groups": Groups}
_SELECTING = ("attributes", "excludedAttributes")
# To a provider, 409 means that the user exists already.
_STATUS: dict[Code, int] = HTTP_STATUS | {"capacity_exceeded": 403, "restore_unfinished": 503}


def endpoint(site: Site) -> Response:
    deadline = time.monotonic() + WORK_SECONDS
    try:
        with site.exchange.observed() as notes, POLICY:
            notes.update(tool="scim", account=site.slug, method=site.request.method)
            try:
                return until_settled(lambda: _route(Call.authenticated(site, deadline)))
            except SCIMException as refusal:
                error = refusal.to_error()
            except ValidationError as invalid:
                error = Error.from_validation_error(invalid.errors(include_input=False)[0])
            notes["outcome"] = "unauthenticated" if error.status == 401 else "refused"
    except Refusal as refusal:
        error = Error(status=_STATUS[refusal.code], detail=refusal.message)
    return _reply(error.status or 400, error.model_dump())


def _route(call: Call) -> Response:
    method, found = call.site.request.method, _PATH.fullmatch(call.site.request.path)
    name, id = map(unquote, found.groups("")) if found else ("?", "")
    if name in discovery.ENDPOINTS:
        return _reply(200, discovery.describe(call, name, id)) if method == "GET" else _only("GET")
    if name in ("", ".search") and not id:
        collections, id = [kind(call) for kind in _COLLECTIONS.values()], name
    elif name in _COLLECTIONS:
        collections = [_COLLECTIONS[name](call)]
    else:
        raise NotFoundException(detail="SCIM is at /scim/v2/Users and /scim/v2/Groups.")
    if (method, id) == ("POST", ".search"):
        return _reply(200, search(call, collections, call.body(MAX_BODY_BYTES)))
    if (method, id) == ("GET", ""):
        asked = _asked(call, *_SELECTING, "filter", "startIndex", "count")
        return _reply(200, search(call, collections, asked))
    if id == ".search" or not name:
        return _only("POST" if id else "GET")
    return _on_one(call, collections[0], method, id)


def _on_one(call: Call, collection: Any, method: str, id: str) -> Response:
    asked = _asked(call, *_SELECTING)
    wanted = ResponseParameters[collection.model].model_validate(asked)
    match method, bool(id):
        case "POST", False:
            record = collection.create()
        case "GET", True:
            record = collection.find(id)
        case "PUT", True:
            record = collection.replace(collection.find(id))
        case "PATCH", True:
            record = collection.patch(collection.find(id))
            if isinstance(collection, Groups) and not asked:
                return Response(204)  # spares listing a large group for each member who joins
        case "DELETE", True:
            collection.delete(collection.find(id))
            return Response(204)
        case _:
            return _only("GET, PUT, PATCH, DELETE" if id else "GET, POST")
    resource = collection.show(record, wants_members(wanted))
    return _reply(200 if id else 201, dump(resource, wanted), location=resource.meta.location)


def _asked(call: Call, *names: str) -> Json:
    given = {name: value for name in names if (value := call.site.asked(name))}
    require_short(*given.values())
    return given


def _only(methods: str) -> Response:
    error = Error(status=405, detail=f"This address takes {methods}.")
    return _reply(405, error.model_dump(), allow=methods)


def _reply(status: int, body: Json, **headers: str) -> Response:
    return Response.json(status, body, {"content-type": "application/scim+json", **headers})
