"""Who calls the API: a program with a token, or a browser with its cookie."""

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware

from signoff.accounts.access import require_member
from signoff.accounts.models import Member
from signoff.accounts.tokens import member_for_token, note_use
from signoff.errors import Forbidden
from signoff.network.outbound import AGENT_HEADER
from signoff.web.problems import Unauthorized, csrf_failed


def authenticate(request: HttpRequest) -> Member:
    """An async view needs a thread for it."""
    if AGENT_HEADER in request.headers:
        raise Forbidden("agents_not_allowed", "An agent's tool cannot call Signoff's API.")
    if member := bearer_of(request.headers.get("Authorization", "")):
        return member
    if not request.user.is_authenticated:
        raise Unauthorized(
            "not_signed_in",
            "Send the header `Authorization: Bearer TOKEN`. `signoff token create` makes a token.",
        )
    _CsrfCheck(lambda _: HttpResponse()).process_view(request, lambda _: HttpResponse(), (), {})
    return require_member(request)


def bearer_of(authorization: str) -> Member | None:
    """None if the header offers no token."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    member = member_for_token(secret.strip())
    if member is None or member.token is None:
        raise Unauthorized("invalid_token", "The token is wrong, or it was revoked.")
    if member.token.has_expired:
        detail = f"The token expired at {member.access_ends_at:%Y-%m-%d %H:%M} UTC. Make a new one."
        raise Unauthorized("token_expired", detail)
    note_use(member.token)
    return member


class _CsrfCheck(CsrfViewMiddleware):
    def _reject(self, request: HttpRequest, reason: str) -> None:
        raise csrf_failed(reason)
