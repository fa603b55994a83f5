"""What the composer is told after it has sent something."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.commands.registry import Answer
from agents.models import Session
from agents.web.posts import done, go_to


def reply(request: HttpRequest, answer: Answer, session: Session | None = None) -> HttpResponse:
    if getattr(request, "htmx", False) and not answer.session_id and (answer.text or answer.dialog):
        return render(request, "commands/_answer.html", {"answer": answer})
    if answer.text:
        messages.info(request, answer.text)
    if answer.session_id:
        return go_to(request, "session", session_id=answer.session_id)
    return done(request, "session", session_id=session.id) if session else redirect("home")
