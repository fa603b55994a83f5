"""What a browser does to a session."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from agents import actions
from agents.access import access_session, access_task, access_turn
from agents.commands.pages import reply
from agents.commands.submitting import submit, submit_first
from agents.web.posts import done, typed
from signoff.accounts.access import member_required
from signoff.accounts.models import Member


@require_POST
@member_required
def start(request: HttpRequest, member: Member) -> HttpResponse:
    submitted = submit_first(
        member,
        typed(request, "agent"),
        typed(request, "text"),
        attachment_ids=request.POST.getlist("attachments"),
        profile=typed(request, "profile"),
        key=typed(request, "key"),
        model=typed(request, "model"),
    )
    return reply(request, submitted.answer)


@require_POST
@member_required
def send(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    steer = request.POST.get("mode") != "queue"
    text, ids = typed(request, "text"), request.POST.getlist("attachments")
    key = typed(request, "key")
    submitted = submit(
        member, session, text, key=key, from_page=True, attachment_ids=ids, steer=steer
    )
    return reply(request, submitted.answer, session)


@require_POST
@member_required
def withdraw(
    request: HttpRequest, member: Member, session_id: str, message_id: str
) -> HttpResponse:
    session = access_session(member, session_id)
    actions.withdraw_message(member, session, message_id)
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def compact(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.request_compaction(member, session)
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def set_profile(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.set_profile(member, session, typed(request, "profile"))
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def switch_model(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.switch_model(member, session, typed(request, "model"))
    return done(request, "session", session_id=session.id)


@require_POST
@member_required
def stop_turn(request: HttpRequest, member: Member, turn_id: str) -> HttpResponse:
    turn = access_turn(member, turn_id)
    actions.cancel_turn(member, turn)
    return done(request, "session", session_id=turn.session_id)


@require_POST
@member_required
def retry_turn(request: HttpRequest, member: Member, turn_id: str) -> HttpResponse:
    retry = actions.retry_turn(member, access_turn(member, turn_id))
    return done(request, "session", session_id=retry.session_id)


@require_POST
@member_required
def stop_task(request: HttpRequest, member: Member, task_id: str) -> HttpResponse:
    task = access_task(member, task_id)
    actions.cancel_task(member, task)
    return done(request, "session", session_id=task.session_id)
