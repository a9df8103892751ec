"""Lists and searches: a filter, a page, and the attributes to return."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import scim2_models
from scim2_models import (
    Context,
    InvalidFilterException,
    Resource,
    ResponseParameters,
    ScimFilter,
    SearchRequest,
    TooManyException,
)
from scim2_models.path import (
    CompareOperator,
    Comparison,
    FilterNode,
    LogicalExpr,
    LogicalOperator,
    Not,
    Present,
    ValuePath,
)

from apistash import Json
from apistash_auth.scim.call import Call
from apistash_auth.scim.groups import Groups
from apistash_auth.scim.resources import Group, User, require_short
from apistash_auth.scim.users import Users

MAX_RESULTS = 200
# Groups' members in one page, so that it fits a response. A single group is never cut.
MAX_LISTED_MEMBERS = 10_000
LIST_SCHEMA = "urn:ietf:params:scim:api:messages:2.0:ListResponse"


_STANDARD = {
    name.replace("_", "")
    for model in (scim2_models.User, scim2_models.EnterpriseUser, scim2_models.Group)
    for name in model.model_fields
}


def search(call: Call, collections: Sequence[Users | Groups], given: Json) -> Json:
    require_short(*given.values())
    model = collections[0].model if len(collections) == 1 else User | Group
    filter = _filter_in(given := dict(given), model)
    request = SearchRequest[model].model_validate(given)  # type: ignore[valid-type]
    found = [(each, one) for each in collections for one in _matches(call, each, filter)]
    start = request.start_index or 1
    count = MAX_RESULTS if request.count is None else min(request.count, MAX_RESULTS)
    page: list[Json] = []
    listed = 0
    for collection, record in found[start - 1 : start - 1 + count]:
        resource = dump(collection.show(record, wants_members(request)), request)
        if (listed := listed + len(resource.get("members", ()))) > MAX_LISTED_MEMBERS and page:
            break
        page.append(resource)
    return list_of(page, len(found), start)


def list_of(page: list[Json], total: int, start: int = 1) -> Json:
    counts = {"totalResults": total, "startIndex": start, "itemsPerPage": len(page)}
    return {"schemas": [LIST_SCHEMA], **counts, "Resources": page}


def dump(resource: Resource[Any], wanted: ResponseParameters[Any] | None = None) -> Json:
    return resource.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=wanted)


def wants_members(wanted: ResponseParameters[Any]) -> bool:
    """Whether the response needs groups' members. Finding them means listing every member."""
    if wanted.attributes:
        return any("members" in path.lower() for path in wanted.attributes)
    return not any(path.lower().endswith("members") for path in wanted.excluded_attributes or ())


def _filter_in(given: Json, model: Any) -> ScimFilter[Any] | None:
    """Takes the filter out. A standard attribute that is not kept here matches nothing."""
    text = next((given.pop(name) for name in list(given) if name.lower() == "filter"), None)
    if text is None:
        return None
    filter: ScimFilter[Any] = ScimFilter[model](str(text))
    for name in _attributes(filter.ast):
        if name.lower() not in _STANDARD:
            raise InvalidFilterException(detail=f"SCIM has no attribute '{name}'.")
    return filter


def _attributes(node: FilterNode) -> Iterator[str]:
    match node:
        case LogicalExpr(_, terms):
            for term in terms:
                yield from _attributes(term)
        case Not(inner):
            yield from _attributes(inner)
        case Comparison(path) | Present(path) | ValuePath(path):
            yield path.attr


def _matches(call: Call, collection: Any, filter: ScimFilter[Any] | None) -> Iterator[Any]:
    if filter is None:
        yield from collection.candidates({})
        return
    for record in collection.candidates(dict(_equalities(filter.ast))):
        if time.monotonic() > call.deadline:
            raise TooManyException(detail="That filter takes too long. Compare with eq.")
        if filter.match(collection.show(record, "members" in filter.lower())):
            yield record


def _equalities(node: FilterNode) -> Iterator[tuple[str, str]]:
    """The identifying values that every match must have, each by its attribute in lower case."""
    match node:
        case LogicalExpr(LogicalOperator.and_, terms):
            for term in terms:
                yield from _equalities(term)
        case ValuePath(path, inner) if path.attr.lower() == "emails":
            yield from _equalities(inner)
        case Comparison(path, CompareOperator.eq, str(value)):
            name = (path.sub_attr or path.attr).lower()
            if name in ("id", "username", "externalid", "emails", "value"):
                yield name, value
