"""The buttons under the plan in the side panel."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from agents.access import access_session
from agents.planning import actions
from agents.web.posts import done, typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid


@require_POST
@member_required
def set_planning(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    if (wish := typed(request, "planning")) not in ("on", "off"):
        raise Invalid("invalid_field", "planning: Choose on or off.", field="planning")
    actions.set_planning(member, session, wish == "on")
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def clear_plan(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.clear_plan(member, session)
    return done(request, "session", session_id=session.id)
