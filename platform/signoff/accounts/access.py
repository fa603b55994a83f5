"""Who a browser's request acts as."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from signoff.accounts.models import Member, User
from signoff.errors import Conflict, Forbidden, NotFound, Problem
from signoff.ids import parse_id
from signoff.web.problems import problem_page
from signoff.web.revoking import recheck_after_commit

TEAM_KEY = "team"
# The header or form field in which a page says for whom it was rendered.
PAGE_MEMBER = "Signoff-Member"

form_page = require_http_methods(["GET", "HEAD", "POST"])


def may_use_password(user: User) -> bool:
    """Operators always may, so that they can get in while the identity provider is down."""
    return settings.PASSWORDS or user.is_superuser


def sign_in(request: HttpRequest, user: User, method: str, next_url: str = "") -> HttpResponse:
    """In place of Django's ``login``, which would not ask for their second factor."""
    if request.user.is_authenticated:
        logout(request)
    record_authentication(request, user, method)
    response: HttpResponse = perform_login(request, user, redirect_url=next_url or None)
    return response


def memberships(user: User | AnonymousUser) -> list[Member]:
    if not isinstance(user, User) or not user.is_active or user.is_service:
        return []
    return list(user.memberships.select_related("team").order_by("id"))


def member_for_user(user: User | AnonymousUser, session: SessionBase) -> Member | None:
    """The user in the team that this browser chose, or else in the first that they joined."""
    members = memberships(user)
    chosen = (member for member in members if str(member.team_id) == session.get(TEAM_KEY))
    return next(chosen, members[0]) if members else None


def choose_team(user: User, session: SessionBase, team_id: str) -> None:
    member = user.memberships.filter(team_id=parse_id(team_id, "team")).first()
    if member is None:
        raise NotFound("team")
    session[TEAM_KEY] = str(member.team_id)
    session.save()  # Now, since the sockets of the browser's other tabs are about to read it.
    recheck_after_commit(user.id)


def require_member(request: HttpRequest) -> Member:
    """The member behind a request that is signed in."""
    member = member_for_user(request.user, request.session)
    if member is None:
        raise Forbidden("no_team", "You are not in any team. Ask an admin for an invitation.")
    _require_own_page(request, member)
    request.member = member  # type: ignore[attr-defined]
    return member


def require_operator(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("operators_only", "Only the site's operators may do this.")


def member_required(
    view: Callable[Concatenate[HttpRequest, Member, ...], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    """Call ``view(request, member, ...)`` in their time zone, and show a ``Problem`` as a page."""

    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return to_sign_in(request)
        try:
            member = require_member(request)
            with timezone.override(member.user.zone):
                return view(request, member, *args, **kwargs)
        except Problem as problem:
            return problem_page(request, problem)

    return wrapper


def _require_own_page(request: HttpRequest, member: Member) -> None:
    """Tabs share a cookie, so another may have changed the team or the user under this one."""
    opened_by = request.headers.get(PAGE_MEMBER)
    if request.content_type == "application/x-www-form-urlencoded":
        opened_by = request.POST.get(PAGE_MEMBER, opened_by)
    if opened_by and opened_by != str(member.id):
        now = f"{member.user.display_name} in {member.team.name}"
        detail = f"Since this page was opened, this browser has switched to {now}."
        raise Conflict("member_changed", f"{detail} Switch back, or reload the page.")


def member_context(request: HttpRequest) -> dict[str, Any]:
    """Give templates ``member``, and ``memberships`` for switching team. Each is read on use."""

    def member() -> Member | None:
        return getattr(request, "member", None) or member_for_user(request.user, request.session)

    if not hasattr(request, "user"):
        return {}
    return {
        "member": SimpleLazyObject(member),
        "memberships": SimpleLazyObject(lambda: memberships(request.user)),
    }


def to_sign_in(request: HttpRequest) -> HttpResponse:
    # htmx would follow a plain redirect, and put the sign-in page inside the current one.
    if htmx := getattr(request, "htmx", None):
        return HttpResponseClientRedirect(redirect_to_login(htmx.current_url_abs_path or "/").url)
    # Signing in ends with a GET, which the target of a form would refuse.
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
