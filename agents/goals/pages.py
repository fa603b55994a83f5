"""The banner's buttons."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from agents.access import access_session
from agents.goals import actions
from agents.goals.amounts import checked_tokens
from agents.web.posts import done, typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member


@require_POST
@member_required
def pause(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.pause_goal(member, session)
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def resume(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session, more = access_session(member, session_id), typed(request, "more_tokens").strip()
    actions.resume_goal(member, session, checked_tokens(more, "more_tokens") if more else None)
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def clear(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.clear_goal(member, session)
    return done(request, "session", session_id=session.id)
