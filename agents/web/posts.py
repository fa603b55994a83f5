"""Reading a form that was posted, and replying to it."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from signoff.text import clean_text


def typed(request: HttpRequest, name: str) -> str:
    """The field as it was typed. A browser posts each line break as CRLF."""
    return clean_text(request.POST.get(name, "")).replace("\r\n", "\n")


def done(request: HttpRequest, page: str, **address: UUID) -> HttpResponse:
    """A live page fetches what has changed by itself. Any other is sent to see it."""
    if getattr(request, "htmx", False):
        return HttpResponse(status=204)
    return redirect(reverse(page, kwargs=address))


def go_to(request: HttpRequest, page: str, **address: UUID) -> HttpResponse:
    there = reverse(page, kwargs=address)
    return HttpResponseClientRedirect(there) if getattr(request, "htmx", False) else redirect(there)
