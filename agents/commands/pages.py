"""What the composer is offered as someone types, and told after it has sent something."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.access import access_session, agents_of, require_may_act
from agents.commands.completing import complete
from agents.commands.registry import Answer
from agents.models import Session
from agents.web.posts import done, go_to
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.text import clean_text


@never_cache
@require_safe
@member_required
def options(request: HttpRequest, member: Member) -> HttpResponse:
    """For a ``session``, or else for the ``agent`` that the start page has chosen."""
    require_may_act(member)
    typed, name = (clean_text(request.GET.get(field, "")) for field in ("typed", "agent"))
    session_id = request.GET.get("session")
    agent = (
        access_session(member, session_id).agent
        if session_id
        else agents_of(member).filter(name=name).first()
    )
    completion = complete(member, agent, typed, on_start_page=not session_id) if agent else None
    return render(request, "commands/_options.html", {"completion": completion})


def reply(request: HttpRequest, answer: Answer, session: Session | None = None) -> HttpResponse:
    if getattr(request, "htmx", False) and not answer.session_id and (answer.text or answer.dialog):
        return render(request, "commands/_answer.html", {"answer": answer})
    if answer.text:
        messages.info(request, answer.in_words)
    if answer.session_id:
        return go_to(request, "session", session_id=answer.session_id)
    return done(request, "session", session_id=session.id) if session else redirect("home")
