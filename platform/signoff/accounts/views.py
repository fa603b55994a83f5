from functools import partial

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from signoff.accounts import invitations, links
from signoff.accounts.access import (
    choose_team,
    form_page,
    may_use_password,
    member_required,
    sign_in,
)
from signoff.accounts.forms import FirstAdminForm, PasswordForm, ProfileForm, SignUpForm
from signoff.accounts.models import Invitation, Member, User
from signoff.accounts.profile import change_profile
from signoff.accounts.token_form import tokens_context
from signoff.accounts.tokens import create_token, revoke_token
from signoff.errors import Conflict, Invalid
from signoff.signin import throttle


@never_cache
@form_page
def first_admin(request: HttpRequest) -> HttpResponse:
    token = request.GET.get("token", "")
    links.check_setup_link(token)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        return sign_in(request, links.create_first_admin(token, **form.cleaned_data), "link")
    return render(request, "accounts/first_admin.html", {"form": form})


@never_cache
@form_page
def set_password(request: HttpRequest) -> HttpResponse:
    token = request.GET.get("token", "")
    user = links.user_for_link(token)
    if not may_use_password(user):
        return render(request, "signin/claim.html", {"username": user.username, "token": token})
    form = PasswordForm(request.POST or None)
    if form.is_valid():
        user = links.use_password_link(token, form.cleaned_data["password"])
        return sign_in(request, user, "link")
    return render(request, "accounts/set_password.html", {"form": form, "username": user.username})


def no_password(request: HttpRequest) -> HttpResponse:
    """Where django-allauth sends someone who has no password to change."""
    detail = "This account has no password. Ask whoever runs this site for a link that sets one."
    raise Conflict("no_password", detail)


@never_cache
@form_page
def invitation(request: HttpRequest) -> HttpResponse:
    """Open to someone who is in no team. Only a POST uses the link up, so a preview does not."""
    token, user = request.GET.get("token", ""), request.user
    found = invitations.invitation_for(token)
    if not isinstance(user, User):
        return _sign_up(request, token, found)
    if "accept" in request.POST:
        return _enter(request, invitations.accept(token, user))
    is_member = user.memberships.filter(team=found.maker.team_id).exists()
    context = {"invitation": found, "is_member": is_member}
    return render(request, "accounts/invitation.html", context)


def _sign_up(request: HttpRequest, token: str, found: Invitation) -> HttpResponse:
    if not settings.PASSWORDS:
        return render(request, "accounts/invitation.html", {"invitation": found})
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        # The form says whether a username is taken, so it must not be asked without end.
        throttle.count(request, "sign_up")
        try:
            member = invitations.sign_up(token, **form.cleaned_data)
        except Conflict as problem:
            form.add_error(problem.field, problem.detail)
        else:
            sign_in(request, member.user, "password")  # A new account has no second step.
            return _enter(request, member)
    return render(request, "accounts/invitation.html", {"invitation": found, "form": form})


def _enter(request: HttpRequest, member: Member) -> HttpResponse:
    choose_team(member.user, request.session, str(member.team_id))
    messages.success(request, f"Welcome to {member.team.name}.")
    return redirect("/")


@never_cache
@form_page
@member_required
def profile(request: HttpRequest, member: Member) -> HttpResponse:
    user = member.user
    form = ProfileForm(
        request.POST if request.method == "POST" else None,
        initial=vars(user) | {"name": user.first_name},
    )
    if form.is_valid():
        try:
            change_profile(user, actor=user, **form.cleaned_data)
        except Invalid as problem:
            form.add_error(problem.field, problem.detail)
        else:
            messages.success(request, "Your profile is saved.")
            return redirect("profile")
    return render(request, "accounts/profile.html", {"form": form})


@never_cache
@form_page
@member_required
def tokens(request: HttpRequest, member: Member) -> HttpResponse:
    context, status = tokens_context(request, member, partial(create_token, member))
    return render(request, "accounts/tokens.html", context, status=status)


@require_POST
@member_required
def revoke(request: HttpRequest, member: Member, token_id: str) -> HttpResponse:
    revoke_token(member, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")


@never_cache
@require_safe
@member_required
def still_here(request: HttpRequest, member: Member) -> HttpResponse:
    """A page asks before it opens a socket again, since a refused handshake gives no reason."""
    return HttpResponse(status=204)


@require_POST
@member_required
def switch_team(request: HttpRequest, member: Member) -> HttpResponse:
    choose_team(member.user, request.session, request.POST.get("team", ""))
    return redirect("/")
