"""Users, teams and memberships. No form saves itself: each calls an action."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextInputWidget

from signoff.accounts import operating
from signoff.accounts.forms import as_field_error
from signoff.accounts.links import LIFETIME, purpose_of_link
from signoff.accounts.members import checked_name, checked_username
from signoff.accounts.models import Member, Team, User
from signoff.accounts.profile import change_profile, checked_time_zone
from signoff.accounts.roster import group_names
from signoff.admin.site import OperatorAdmin, operator_of, site
from signoff.errors import Invalid
from signoff.signin.second_factor import reset_second_factor


class UsernameField(forms.CharField):
    widget = UnfoldAdminTextInputWidget

    def __init__(self, label: str) -> None:
        advice = "A username that is new makes an account. Get its password link under Users."
        super().__init__(label=label, help_text=advice)

    def clean(self, value: Any) -> str:
        with as_field_error():
            return checked_username(super().clean(value))


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("first_name", "email", "time_zone", "is_active", "is_superuser")
        labels = {"first_name": "Name", "is_superuser": "Operator"}
        help_texts = {
            "username": "",
            "is_active": "Switching it off ends their sign-ins, tokens, grants, schedules and "
            "running work. Switching it on again brings none of these back.",
            "is_superuser": "May use this admin, and give their teams private addresses.",
        }

    def clean_time_zone(self) -> str:
        with as_field_error():
            return checked_time_zone(self.cleaned_data["time_zone"])


@admin.register(User, site=site)
class Users(OperatorAdmin):
    form = UserForm
    fields = ("username", *UserForm.Meta.fields, "last_login")
    readonly_fields = ("username", "last_login")
    list_display = ("username", "name", "teams", "is_active", "operator", "last_login")
    list_filter = ("is_active", "is_superuser")
    search_fields = ("username", "first_name", "email")
    ordering = ("username",)
    actions = ("password_link", "turn_off_second_factor")

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("memberships__team").order_by("username")

    @admin.display(ordering="first_name")
    def name(self, user: User) -> str:
        return user.first_name

    def teams(self, user: User) -> str:
        return ", ".join(sorted(member.team.name for member in user.memberships.all()))

    @admin.display(boolean=True, ordering="is_superuser")
    def operator(self, user: User) -> bool:
        return user.is_superuser

    def save_model(self, request: HttpRequest, obj: User, form: UserForm, change: bool) -> None:
        operator = operator_of(request)
        new = {name: form.cleaned_data[name] for name in form.changed_data}
        operating.set_access(
            operator, obj, active=new.get("is_active"), operates=new.get("is_superuser")
        )
        change_profile(
            obj,
            actor=operator,
            name=new.get("first_name"),
            email=new.get("email"),
            time_zone=new.get("time_zone"),
        )

    @admin.action(description="Make a link that sets the password")
    def password_link(self, request: HttpRequest, chosen: QuerySet[User]) -> HttpResponse:
        user, site_url = _only(chosen), request.build_absolute_uri("/")
        # Not a message, which would keep the link in a cookie.
        context = {
            "title": f"Password link for {user.username}",
            "link": operating.issue_password_link(operator_of(request), user, site_url),
            "purpose": purpose_of_link(user),
            "days": LIFETIME.days,
        }
        return TemplateResponse(request, "admin/link.html", site.each_context(request) | context)

    @admin.action(description="Turn off two-step sign-in")
    def turn_off_second_factor(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        user, operator = _only(chosen), operator_of(request)
        if user == operator:  # There, they must first show that it is they.
            raise Invalid("own_access", "Turn off your own in your personal settings.")
        reset_second_factor(user, actor=operator)
        self.message_user(request, f"Two-step sign-in is off for {user}.")


def _only(chosen: QuerySet[User]) -> User:
    if chosen.count() != 1:
        raise Invalid("choose_one", "Choose one user.")
    return chosen.get()


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    admin = UsernameField("First admin")

    class Meta:
        model = Team
        fields = ("name",)

    def clean_name(self) -> str:
        with as_field_error():
            return checked_name(self.cleaned_data["name"], "team")


@admin.register(Team, site=site)
class Teams(OperatorAdmin):
    """Team files and signed trails name a team, so it is neither renamed nor deleted."""

    form = TeamForm
    list_display = ("name", "members", "created_at")
    list_display_links = None
    search_fields = ("name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def get_fields(self, request: HttpRequest, obj: Team | None = None) -> tuple[str, ...]:
        return ("name",) if obj else ("name", "admin")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return Team.objects.annotate(size=Count("member")).order_by("name")

    @admin.display(ordering="size")
    def members(self, team: Any) -> int:
        return int(team.size)

    def save_model(self, request: HttpRequest, obj: Team, form: TeamForm, change: bool) -> None:
        first = form.cleaned_data["admin"]
        obj.id = operating.found_team(operator_of(request), obj.name, admin=first).id


class NewMemberForm(forms.ModelForm):  # type: ignore[type-arg]
    username = UsernameField("Username")


class MemberForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["groups"] = forms.ModelMultipleChoiceField(
            self.instance.team.group_set.order_by("name"),
            required=False,
            widget=UnfoldAdminCheckboxSelectMultipleWidget,
        )


@admin.register(Member, site=site)
class Members(OperatorAdmin):
    list_display = ("user", "team", "role", "in_groups")
    list_filter = ("role", "team")
    search_fields = ("user__username", "team__name")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Member]:
        members = Member.objects.select_related("user", "team").prefetch_related("groups")
        return members.order_by("team__name", "user__username")

    def get_fields(self, request: HttpRequest, obj: Member | None = None) -> tuple[str, ...]:
        return ("role", "groups") if obj else ("username", "team", "role")

    def get_form(self, request: HttpRequest, obj: Member | None = None, **kwargs: Any) -> Any:
        return super().get_form(request, obj, form=MemberForm if obj else NewMemberForm, **kwargs)

    def get_deleted_objects(self, members: list[Member], request: HttpRequest) -> Any:
        return (
            [f"{member}, with their API tokens and invitations" for member in members],
            {},
            set(),
            [],
        )

    @admin.display(description="groups")
    def in_groups(self, member: Member) -> str:
        return ", ".join(group_names(member))

    def save_model(self, request: HttpRequest, obj: Member, form: Any, change: bool) -> None:
        operator, typed = operator_of(request), form.cleaned_data
        if change:
            groups = [group.name for group in typed["groups"]]
            operating.change_member(operator, obj, role=obj.role, groups=groups)
        else:
            added = operating.admit(operator, obj.team, typed["username"], role=obj.role)
            obj.id, obj.user = added.id, added.user

    def delete_model(self, request: HttpRequest, obj: Member) -> None:
        operating.remove_member(operator_of(request), obj)
