from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from agents.access import access_session
from agents.forking.actions import fork_session
from agents.web.posts import go_to, typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member


@require_POST
@member_required
def fork(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    origin, last = access_session(member, session_id), typed(request, "after_turn")
    session = fork_session(member, origin, after_turn=last or None)
    return go_to(request, "session", session_id=session.id)
