from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.utils.decorators import sync_only_middleware
from django.utils.deprecation import MiddlewareMixin

from signoff.errors import Invalid
from signoff.monitoring.logs import MONITORING_PATHS
from signoff.text import shorten
from signoff.web.problems import as_problem, method_not_allowed, show_problem

T = TypeVar("T")


class ContentSecurityPolicyMiddleware(MiddlewareMixin):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response


class HostMiddleware(MiddlewareMixin):
    """Refuses names that are not the site's own, such as one that was rebound to loopback."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # A load balancer or a scraper asks each machine by its address.
        if request.path in MONITORING_PATHS:
            return None
        try:
            request.get_host()
        except DisallowedHost:
            host = shorten(request.headers.get("Host", ""), 100)
            detail = (
                f"This site does not answer to the name {host}. To use that name, start Signoff "
                "with SIGNOFF_PUBLIC_URL set to the address that people open."
            )
            return show_problem(request, Invalid("host_not_allowed", detail))
        return None


class ProblemMiddleware(MiddlewareMixin):
    """Explains what any view raises, and the bare 405 of Django's decorators."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = as_problem(error)
        return show_problem(request, problem) if problem else None

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        explained = show_problem(request, method_not_allowed([response["Allow"]]))
        explained["Allow"] = response["Allow"]
        return explained


@sync_only_middleware
def one_thread_middleware(get_response: Callable[[HttpRequest], T]) -> Callable[[HttpRequest], T]:
    """Listed last, this makes Django run all middleware in one trip to the request's thread.

    Otherwise each of their hooks makes a trip of its own, and waits behind every busy socket.
    """
    return lambda request: get_response(request)
