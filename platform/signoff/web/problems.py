"""Shows an error: under /api as an RFC 9457 problem, and elsewhere as a page."""

import errno
import logging
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core import exceptions
from django.db import InterfaceError, InternalError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.template.loader import render_to_string

from signoff.errors import Forbidden, Invalid, NotFound, Problem, TooLarge, Unavailable
from signoff.formats.statuses import status_phrase
from signoff.monitoring.tracebacks import database_code
from signoff.text import clean_text, dump_json

logger = logging.getLogger(__name__)

CONTENT_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 5


class Unauthorized(Problem):
    status = 401


class MethodNotAllowed(Problem):
    status = 405


class ServerError(Problem):
    status = 500


def problem_body(problem: Problem) -> bytes:
    body: dict[str, Any] = {
        "type": "about:blank",
        "title": status_phrase(problem.status),
        "status": problem.status,
        "detail": problem.detail,
        "code": problem.code,
        "retryable": problem.retryable,
        **problem.extensions,
    }
    if problem.field:
        body["field"] = problem.field
    return clean_text(dump_json(body)).encode()


def problem_response(problem: Problem) -> HttpResponse:
    """Touches no database, so an async view may call it."""
    body, headers = problem_body(problem), _headers(problem)
    return HttpResponse(body, CONTENT_TYPE, problem.status, headers=headers)


def problem_page(request: HttpRequest, problem: Problem) -> HttpResponse:
    context = {"problem": problem, "title": status_phrase(problem.status)}
    if problem.status >= 500:
        # Without the request, nothing on the page can ask the database who is signed in.
        response = HttpResponse(render_to_string("error.html", context), status=problem.status)
    else:
        response = render(request, "error.html", context, status=problem.status)
    for name, value in _headers(problem).items():
        response[name] = value
    return response


def show_problem(request: HttpRequest, problem: Problem) -> HttpResponse:
    return problem_response(problem) if is_api(request) else problem_page(request, problem)


def is_api(request: HttpRequest) -> bool:
    return request.path == "/api" or request.path.startswith("/api/")


def body_too_large(*, upload: bool = False) -> TooLarge:
    what, name = ("An upload", "upload_bytes") if upload else ("A message", "message_bytes")
    return TooLarge(
        "body_too_large",
        f"The request is too large. {what} may have up to {getattr(settings.LIMITS, name):,} bytes "
        f"(SIGNOFF_LIMIT_{name.upper()}).",
    )


def method_not_allowed(allowed: Iterable[str]) -> MethodNotAllowed:
    return MethodNotAllowed("method_not_allowed", f"This address takes only {', '.join(allowed)}.")


def csrf_failed(reason: str) -> Forbidden:
    return Forbidden(
        "csrf_failed",
        f"The request could not be shown to come from this site: {reason.rstrip('.')}. Reload the "
        "page and try again. Behind a proxy, set SIGNOFF_PUBLIC_URL to the address in the browser.",
    )


def as_problem(error: BaseException | None) -> Problem | None:
    """What to tell the caller, or None if the error is a fault in the code."""
    match error:
        case Problem():
            return error
        case Http404():
            return NotFound("address")
        case exceptions.PermissionDenied():
            return Forbidden("forbidden", "You may not do this.")
        case exceptions.RequestDataTooBig():
            return body_too_large()
        case exceptions.SuspiciousOperation() | exceptions.BadRequest() | MultiPartParserError():
            return Invalid("bad_request", f"The request is malformed. {error}")
        case OSError() | OperationalError() if _is_disk_full(error):
            logger.error("The disk is full: %s", error)
            return Unavailable("disk_full", "The server's disk is full. Tell its operator.")
        case OperationalError() | InterfaceError() | InternalError():
            logger.error("The database failed: %s", error)
            return Unavailable(
                "database_unavailable",
                "The database is unreachable, busy or out of disk space. Try again shortly.",
            )
    return None


def _is_disk_full(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return database_code(error) in ("SQLITE_FULL", "53100")


def _headers(problem: Problem) -> dict[str, str]:
    if problem.status == HTTPStatus.UNAUTHORIZED:
        return {"WWW-Authenticate": 'Bearer realm="signoff"'}
    if problem.retryable:
        return {"Retry-After": str(getattr(problem, "retry_after_seconds", RETRY_AFTER_SECONDS))}
    return {}
