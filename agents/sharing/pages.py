"""The dialog that says who is in a session, and lets its owner change that."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.access import access_session, owns
from agents.models import Session
from agents.sharing import actions
from agents.sharing.models import Access
from agents.web.posts import go_to, typed
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid

# No username can be this.
WHOLE_TEAM = "*"


@never_cache
@form_page
@member_required
def shares(request: HttpRequest, member: Member, session_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    if request.method == "POST":
        user, access = typed(request, "user"), typed(request, "access")
        if access not in Access.values:
            raise Invalid("invalid_field", "access: Choose what they can do.", field="access")
        actions.share_session(member, session, None if user == WHOLE_TEAM else user, Access(access))
    return _dialog(request, member, session)


@require_POST
@member_required
def remove(request: HttpRequest, member: Member, session_id: str, share_id: str) -> HttpResponse:
    session = access_session(member, session_id)
    actions.remove_share(member, session, share_id)
    return _dialog(request, member, session) if owns(member, session) else go_to(request, "home")


def _dialog(request: HttpRequest, member: Member, session: Session) -> HttpResponse:
    if not getattr(request, "htmx", False):
        return redirect("session", session_id=session.id)
    shares = list(session.shares.select_related("member__user").order_by("id"))
    inside = [member.id, *(share.member_id for share in shares if share.member_id)]
    others = Member.objects.filter(team=member.team_id, user__is_active=True).exclude(id__in=inside)
    context = {
        "session": session,
        "shares": shares,
        "owns": owns(member, session),
        "others": others.select_related("user").order_by("user__username"),
        "has_team": any(share.member_id is None for share in shares),
        "whole_team": WHOLE_TEAM,
        "accesses": Access.choices,
    }
    return render(request, "sharing/_people.html", context)
