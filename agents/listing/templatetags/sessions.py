from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from agents.access import takes_part, turns_of_others
from agents.listing.excerpts import Piece, mark
from agents.listing.groups import Sidebar, read_sidebar
from agents.model_choice import model_of, offered_models
from agents.models import Session
from agents.providers.types import Api
from signoff.accounts.models import Member

register = template.Library()


@register.simple_tag
def latest_sessions(member: Member | None) -> Sidebar | None:
    return read_sidebar(member) if member else None


@register.inclusion_tag("sessions/_model.html")
def model_switch(member: Member, session: Session, csrf_token: str) -> dict[str, Any]:
    agent, current = session.agent, model_of(session)
    may_switch = agent.model and not agent.lock_model and takes_part(member, session)
    others = [m for m in offered_models(agent.team_id) if m != agent.model] if may_switch else []
    if others and turns_of_others(member, session).exists():
        others = []
    return {
        "session": session,
        "current": current,
        "is_scripted": current is not None and current.api == Api.DEMO,
        "choices": [agent.model, *others] if others else [],
        "csrf_token": csrf_token,
    }


@register.filter
def marked(pieces: Sequence[Piece]) -> SafeString:
    parts = (format_html("<mark>{}</mark>", text) if hit else escape(text) for text, hit in pieces)
    return mark_safe("".join(parts))


@register.filter
def marking(text: str, words: Sequence[str] | None) -> SafeString:
    return marked(mark(text, words)) if words else escape(text)


@register.filter
def in_thousands(tokens: int) -> str:
    return f"{tokens / 10**6:.2g}M" if tokens >= 10**6 else f"{tokens / 1000:.0f}k"
