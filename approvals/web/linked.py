"""A link from outside names a request, and not the team that the browser last chose."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse

from approvals.inbox.access import visible_requests
from signoff.accounts.access import choose_team, memberships, require_member
from signoff.accounts.models import Member
from signoff.errors import NotFound
from signoff.ids import parse_id


def in_its_team(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Where the page is missing, switch to another of the user's teams that has it."""

    @wraps(view)
    def wrapper(request: HttpRequest, member: Member, request_id: str) -> HttpResponse:
        try:
            return view(request, member, request_id)
        except NotFound:
            # A page that refreshes itself must not undo a switch made in another tab.
            others = [] if getattr(request, "htmx", False) else memberships(member.user)
            wanted = parse_id(request_id, "request")
            for other in others:
                if other != member and visible_requests(other).filter(id=wanted).exists():
                    choose_team(member.user, request.session, str(other.team_id))
                    return view(request, require_member(request), request_id)
            raise

    return wrapper
