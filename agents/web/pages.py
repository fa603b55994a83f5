"""What a browser reads: the start page, a session, and the parts that keep them current."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.access import access_session, agents_of, find
from agents.context.parts import reasoning_of
from agents.events.stored import parse_seq
from agents.kernel.gate import gate
from agents.model_choice import offered_models
from agents.models import Call, Message, Session
from agents.sending.keys import sent_with
from agents.sharing.viewers import Viewer
from agents.templatetags.chat import is_scripted
from agents.web.activity import Activity
from agents.web.files import files_of, has_run_commands, may_add_files
from agents.web.transcript import Transcript, read_changes, read_stretch
from signoff.accounts.access import member_required
from signoff.accounts.models import Member


@never_cache
@require_safe
@member_required
def home(request: HttpRequest, member: Member) -> HttpResponse:
    agents = list(agents_of(member).select_related("model"))
    if not agents and member.is_admin:
        return redirect("setup")
    own = Session.objects.filter(team=member.team_id, owner=member.user_id, unattended=False)
    last_used = own.order_by("id").values_list("agent", flat=True).last()
    agents.sort(key=lambda agent: (is_scripted(agent), agent.id != last_used))
    models = list(offered_models(member.team_id))
    context = {
        "agents": agents,
        "models": models if any(m != agent.model for m in models for agent in agents) else [],
        "profiles": gate().profiles(member.team_id).items(),
    }
    return render(request, "chat/home.html", context)


@never_cache
@require_safe
@member_required
def session(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    context = _with_activity(member, session, read_stretch(session, session.id))
    return render(request, "chat/session.html", context | _files(member, session))


@never_cache
@require_safe
@member_required
def changes(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    transcript = read_changes(session, parse_seq(request.GET.get("after", ""), "after"))
    context = _with_activity(member, session, transcript)
    may_differ = transcript.afresh or may_add_files(transcript.items)
    context |= _files(member, session) if may_differ else {"files": None}
    context["arrived"] = sent_with(member, request.GET.get("key", "")) is not None
    return render(request, "chat/_changes.html", context)


@never_cache
@require_safe
@member_required
def earlier(request: HttpRequest, member: Member, session_id: str, frame_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    frame = find(session.frames.all(), frame_id, "frame")
    before = parse_seq(request.GET.get("before", ""), "before")
    transcript = read_stretch(session, frame.id, before)
    context = {"session": session, "frame": frame, "transcript": transcript}
    return render(request, "chat/_stretch.html", context | {"viewer": Viewer(member, session)})


@never_cache
@require_safe
@member_required
def whole_message(
    request: HttpRequest, member: Member, session_id: str, message_id: str
) -> HttpResponse:
    messages = Message.objects.filter(frame__session=access_session(member, session_id))
    message = find(messages, message_id, "message")
    if "context" in request.GET:
        return _as_text(message.turn.context)
    return _as_text(reasoning_of(message) if "reasoning" in request.GET else message.text)


@never_cache
@require_safe
@member_required
def whole_call(request: HttpRequest, member: Member, session_id: str, call_id: str) -> HttpResponse:
    calls = Call.objects.filter(frame__session=access_session(member, session_id))
    call = find(calls, call_id, "call")
    if "arguments" in request.GET:
        return _as_text(json.dumps(call.arguments, indent=2))  # In ASCII, so nothing is invisible.
    return _as_text(call.result)


def _with_activity(member: Member, session: Session, transcript: Transcript) -> dict[str, Any]:
    context = {"session": session, "transcript": transcript, "activity": Activity(session)}
    return context | {"viewer": Viewer(member, session)}


def _files(member: Member, session: Session) -> dict[str, Any]:
    return {"files": files_of(session, member), "shell_has_run": has_run_commands(session)}


def _as_text(text: str) -> HttpResponse:
    return HttpResponse(text, "text/plain; charset=utf-8")
