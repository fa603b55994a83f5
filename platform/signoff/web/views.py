"""What monitors ask for, and what Django shows when no view answers."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from signoff.errors import Invalid, Problem
from signoff.monitoring.health import web_readiness
from signoff.monitoring.metrics import CONTENT_TYPE, scrape
from signoff.web.problems import (
    ServerError,
    as_problem,
    csrf_failed,
    problem_response,
    show_problem,
)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """Says that this process answers. Restarting it would not mend its database."""
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
async def readyz(request: HttpRequest) -> HttpResponse:
    readiness = await web_readiness()
    return JsonResponse(readiness.body, status=readiness.http_status)


@require_safe
@never_cache
async def metrics(request: HttpRequest) -> HttpResponse:
    try:
        text = await scrape(request.headers.get("Authorization", ""), site_gauges=True)
    except Problem as problem:
        return problem_response(problem)
    return HttpResponse(text, CONTENT_TYPE)


def refused(request: HttpRequest, exception: Exception) -> HttpResponse:
    problem = as_problem(exception) or Invalid("bad_request", "The request is malformed.")
    return show_problem(request, problem)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return show_problem(request, csrf_failed(reason))


def server_error(request: HttpRequest) -> HttpResponse:
    problem = as_problem(sys.exception()) or ServerError(
        "server_error", "Something went wrong on the server. Its log has the details."
    )
    return show_problem(request, problem)
