"""The errors that each route can answer with."""

from http import HTTPStatus
from typing import Any, NotRequired

from typing_extensions import TypedDict

from signoff.formats.statuses import status_phrase
from signoff.openapi.routes import Route
from signoff.openapi.types import reference
from signoff.teamfile.faults import FaultData
from signoff.web.problems import CONTENT_TYPE

# Later versions may add codes, which an ``enum`` would forbid.
CODES = "x-extensible-enum"

OF_ANY_REQUEST = {
    400: "unknown_parameter invalid_parameter bad_request",
    429: "rate_limited",
    503: "database_unavailable disk_full secret_unreadable stopping",
}
OF_A_MEMBER = {
    401: "not_signed_in invalid_token token_expired",
    403: "insufficient_scope no_team agents_not_allowed",
}
OF_AN_OBJECT = {404: "not_found"}
OF_A_SESSION = {404: "unshared"}
OF_A_CHANGE = {403: "read_only csrf_failed", 413: "body_too_large"}
OF_A_BODY = {400: "invalid_json invalid_field unknown_field"}
OF_A_POST = {
    400: "invalid_idempotency_key",
    409: "idempotency_key_in_flight idempotency_outcome_unknown idempotency_answer_unavailable",
    422: "idempotency_key_reused",
}


class ProblemData(TypedDict):
    """An error, as RFC 9457 has it."""

    type: str
    title: str
    status: int
    detail: str
    """The cause, and what to do about it. It is for people, and may change."""
    code: str
    """For programs. It stays as it is."""
    retryable: bool
    """Whether the same request may succeed later. `Retry-After` then says when."""
    field: NotRequired[str]
    """The field, parameter or header that is to blame, such as `approvals[0].digest`."""
    scope: NotRequired[str]
    """The one that the token lacks."""
    faults: NotRequired[list[FaultData]]
    """All that is wrong with a refused entry of the settings, up to 100."""


def refusals_of(route: Route) -> dict[str, Any]:
    operation = route.operation
    applying = [
        (operation.errors, True),
        (OF_A_BODY, route.scope and (operation.body or operation.form)),
        (OF_AN_OBJECT, route.path_parameters),
        (OF_A_SESSION, route.path.startswith("/sessions/")),
        (OF_A_POST, route.scope and route.method == "post"),
        (OF_A_CHANGE, route.scope and route.method != "get"),
        (OF_A_MEMBER, route.scope),
        (OF_ANY_REQUEST, True),
    ]
    codes: dict[int, list[str]] = {}
    for errors, applies in applying:
        for status, names in errors.items() if applies else ():
            codes[status] = list(dict.fromkeys([*codes.get(status, []), *names.split()]))
    return {str(status): _response(status, codes[status]) for status in sorted(codes)}


def _response(status: int, codes: list[str]) -> dict[str, Any]:
    schema = reference("Problem") | {"properties": {"code": {CODES: codes}}}
    response: dict[str, Any] = {
        "description": f"{status_phrase(status)}: {', '.join(f'`{c}`' for c in codes)}.",
        "content": {CONTENT_TYPE: {"schema": schema}},
    }
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        retry_after = {"description": "Seconds.", "schema": {"type": "integer"}}
        response["headers"] = {"Retry-After": retry_after}
    return response
