"""The one map from refusals to what each door answers."""

from apistash.models.errors import Code, Refusal

HTTP_STATUS: dict[Code, int] = {
    "invalid_params": 400,
    "unauthenticated": 401,
    "capability_denied": 403,
    "permission_denied": 403,
    "needs_browser": 403,
    "method_not_found": 404,
    "agent_context_unavailable": 404,
    "not_found": 404,
    "already_exists": 409,
    "version_conflict": 409,
    "capacity_exceeded": 409,
    "not_empty": 409,
    "later_format": 409,
    "command_too_old": 409,
    "restore_unfinished": 409,
    "limit_exceeded": 413,
    "rate_limited": 429,
    "internal_error": 500,
    "upstream_error": 502,
}

# From a tool, any refusal that is not here is a result with isError.
JSON_RPC_CODE: dict[Code, int] = {
    "invalid_params": -32602,
    "unauthenticated": 401,
    "capability_denied": 403,
    "rate_limited": 429,
    "method_not_found": -32601,
    "internal_error": -32603,
}


def headers_for(refusal: Refusal) -> dict[str, str]:
    seconds = refusal.details.get("retry_after")
    return {"retry-after": str(seconds)} if seconds else {}
