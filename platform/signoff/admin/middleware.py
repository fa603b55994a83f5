from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin


class AdminMiddleware(MiddlewareMixin):
    """Gives /admin routes of its own, so that no other request, command or worker loads them."""

    def process_request(self, request: HttpRequest) -> None:
        if request.path.split("/")[1] == "admin":
            request.urlconf = "signoff.admin.urls"

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if request.resolver_match and request.resolver_match.namespace == "admin":
            response["Content-Security-Policy"] = settings.ADMIN_CONTENT_SECURITY_POLICY
        return response
