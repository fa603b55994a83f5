"""The team's members: the list, and the forms that invite, change and remove one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from signoff.accounts import invitations, roster
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member, Role
from signoff.accounts.teams import is_last_admin, require_admin
from signoff.errors import Conflict, Invalid, Problem
from signoff.teamsettings.navigation import navigation_at
from signoff.web.versions import Stale

ROLES = {
    Role.MEMBER: "Works with agents, and decides the approvals that they are asked for.",
    Role.ADMIN: "Also changes these settings, and who is in the team.",
    Role.AUDITOR: "Reads these settings and the audit trail, and changes nothing.",
}
_TERMS = {"note": "", "uses": "1", "expires_after": invitations.DEFAULT_LIFETIME}
_LIFETIMES = ("1 hour", "1 day", invitations.DEFAULT_LIFETIME, f"{invitations.LONGEST_DAYS} days")


@require_safe
@member_required
def members(request: HttpRequest, member: Member) -> HttpResponse:
    people = roster.list_members(member).filter(user__service=None).order_by("user__username")
    invited = invitations.list_invitations(member).order_by("-id")
    return _render(request, "list.html", {"people": people, "invitations": invited})


@never_cache
@form_page
@member_required
def invite(request: HttpRequest, member: Member) -> HttpResponse:
    require_admin(member)
    typed = {name: request.POST.get(name, default) for name, default in _TERMS.items()}
    context = {"lifetimes": _LIFETIMES, "most_uses": invitations.MOST_USES}
    if request.method != "POST":
        return _form(request, member, context | typed | {"role": Role.MEMBER})
    terms = typed | typed_standing(request)
    try:
        checked: dict[str, Any] = terms | {"uses": _number(typed["uses"])}
        made, link = invitations.invite(member, site_url=request.build_absolute_uri("/"), **checked)
    except (Invalid, Conflict) as problem:
        return _form(request, member, context | terms, problem)
    # No redirect follows: the link would have to be kept somewhere on the way.
    return _render(request, "invited.html", {"invitation": made, "link": link})


@require_POST
@member_required
def revoke(request: HttpRequest, member: Member) -> HttpResponse:
    invitations.revoke_invitation(member, request.POST.get("invitation", ""))
    messages.success(request, "The invitation is revoked.")
    return redirect("members")


@never_cache
@form_page
@member_required
def edit(request: HttpRequest, member: Member) -> HttpResponse:
    require_admin(member)
    person = roster.access_member(member, request.GET.get("name", ""))
    username = person.user.username
    context = {"person": person, "version": roster.version_of_member(person)}
    if request.method != "POST":
        stored = {"role": person.role, "groups": roster.group_names(person)}
        return _form(request, member, context | stored)
    typed = typed_standing(request)
    try:
        changed = roster.change_member(member, username, request.POST.get("version"), **typed)
    except (Invalid, Conflict, Stale) as problem:
        return _form(request, member, context | typed, problem)
    messages.success(request, f"Saved {username}'s role and groups.")
    if changed.user.is_service:
        return redirect("service_account", username)
    return redirect("/" if changed == member and not changed.oversees else "members")


@form_page
@member_required
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    require_admin(member)
    person = roster.access_member(member, request.GET.get("name", ""))
    if request.method != "POST":
        context = {"person": person, "is_last_admin": is_last_admin(person)}
        return _render(request, "remove.html", context)
    roster.remove_member(member, person.user.username, None)
    if person == member:
        return redirect("/")
    messages.success(request, f"Removed {person.user.username} from the team.")
    return redirect(_list_of(person))


def _number(text: str) -> int:
    try:
        return int(text[:10])
    except ValueError:
        raise Invalid("invalid_field", "This must be a whole number.", field="uses") from None


def typed_standing(request: HttpRequest) -> dict[str, Any]:
    if (role := request.POST.get("role")) not in Role.values:
        raise Invalid("invalid_role", "Choose a role: admin, member or auditor.", field="role")
    return {"role": role, "groups": request.POST.getlist("groups")}


def standing_choices(member: Member) -> dict[str, Any]:
    groups = member.team.group_set.order_by("name").values_list("name", flat=True)
    return {"roles": ROLES.items(), "team_groups": groups}


def _form(
    request: HttpRequest, member: Member, context: dict[str, Any], problem: Problem | None = None
) -> HttpResponse:
    context = context | standing_choices(member) | {"problem": problem}
    return _render(request, "form.html", context, problem.status if problem else 200)


def _render(
    request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    context = context | navigation_at(_list_of(context.get("person")))
    return render(request, f"settings/members/{name}", context, status=status)


def _list_of(person: Member | None) -> str:
    return "service_accounts" if person and person.user.is_service else "members"
