from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, NotRequired
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.dispatch import receiver
from django.utils.crypto import salted_hmac
from typing_extensions import TypedDict

from signoff.accounts.scopes import Scope
from signoff.errors import Forbidden
from signoff.ids import new_id

# No person's username ends in this, so even a bare username shows what kind of account it is.
SERVICE_SUFFIX = ".service"


class Theme(models.TextChoices):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


class User(AbstractUser):
    """A superuser is an operator of the site."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    email_confirmed = models.BooleanField(default=False)  # Only then may it reset the password.
    time_zone = models.CharField(max_length=64, default="UTC")
    theme = models.CharField(max_length=8, choices=Theme, default=Theme.SYSTEM)
    # Set once ``departures`` has ended what an inactive user held.
    deactivated_at = models.DateTimeField(null=True, editable=False)
    # A sign-in is good only while this is what it was when the person signed in.
    deactivations = models.PositiveIntegerField(default=0, editable=False)

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        text = f"{self.deactivations} {self.password}"
        return salted_hmac("signoff.sign-in", text, secret, algorithm="sha256").hexdigest()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(username__endswith=SERVICE_SUFFIX)
                | models.Q(password__startswith="!", email="", is_superuser=False),
                name="service_account_cannot_sign_in",
            )
        ]

    @property
    def is_service(self) -> bool:
        return self.username.endswith(SERVICE_SUFFIX)

    @property
    def display_name(self) -> str:
        if self.is_service:
            name = self.get_full_name() or self.username.removesuffix(SERVICE_SUFFIX)
            return f"{name} (service account)"
        return self.get_full_name() or self.username

    def require_person(self, to: str, field: str | None = None) -> None:
        if self.is_service:
            detail = f"{self.username} is a service account, which cannot {to}."
            raise Forbidden("people_only", detail, field=field)

    @property
    def zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.time_zone)
        except (ZoneInfoNotFoundError, ValueError):  # Another machine may know fewer zones.
            return UTC


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    name = models.CharField(max_length=64, unique=True)
    # Rises with every change to the team's members or configuration. A running turn compares
    # this one number instead of reading its agent, tools and rules again in each round.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class TeamSetting(models.Model):
    """A row that decides what a team's agents do or may do.

    Change one with ``save`` or ``delete``. ``QuerySet.update`` would not raise the team's revision.
    """

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    team = models.ForeignKey(Team, models.CASCADE)

    class Meta:
        abstract = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        post_save.connect(_raise_revision, cls)
        post_delete.connect(_raise_revision, cls)


@receiver(m2m_changed)
def _raise_revision(instance: models.Model, **_: Any) -> None:
    if isinstance(instance, TeamSetting):
        Team.objects.filter(id=instance.team_id).update(revision=models.F("revision") + 1)


@receiver(post_save, sender=User)
def _raise_revisions_of_teams(instance: User, update_fields: Any, **_: Any) -> None:
    if update_fields != {"last_login"}:
        Team.objects.filter(member__user=instance).update(revision=models.F("revision") + 1)


class Role(models.TextChoices):
    ADMIN = "admin"
    MEMBER = "member"
    AUDITOR = "auditor"


class Group(TeamSetting):
    """Names the people who may approve."""

    name = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="group_name_unique")]

    def __str__(self) -> str:
        return self.name


class Via(TypedDict):
    """What a member acted with. A token is named as in its owner's list of tokens."""

    kind: Literal["browser", "token"]
    id: NotRequired[str]
    name: NotRequired[str]
    ending: NotRequired[str]


class Member(TeamSetting):
    """A user in a team. Every request and every action is made as a member."""

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.MEMBER)
    groups = models.ManyToManyField(Group, related_name="members", blank=True)

    token: "ApiToken | None" = None  # What this request came with, unless it came from a browser.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.user.username} in {self.team.name}"

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def oversees(self) -> bool:
        """Whether they may read what the whole team's agents did, though not its sessions."""
        return self.role in (Role.ADMIN, Role.AUDITOR)

    @property
    def may_act(self) -> bool:
        """Auditors read and change nothing."""
        return self.user.is_active and self.role != Role.AUDITOR

    @property
    def access_ends_at(self) -> datetime | None:
        return self.token.expires_at if self.token else None

    @property
    def via(self) -> Via:
        if self.token is None:
            return Via(kind="browser")
        token = self.token
        return Via(kind="token", id=str(token.id), name=token.name, ending=token.ending)

    def require_scope(self, scope: Scope) -> None:
        if self.token and not {scope, Scope.ALL}.intersection(self.token.scopes):
            has = ", ".join(self.token.scopes)
            detail = f"This needs a token with the scope `{scope}`. This one has: {has}."
            problem = Forbidden("insufficient_scope", detail)
            problem.extensions["scope"] = scope.value
            raise problem


class ServiceAccount(models.Model):
    """Ties a user that is a program to its one team. Like its votes, it outlasts its membership."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="service")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    # All who ever made it a token. Revoking one does not undo what was asked for with it.
    keepers = models.ManyToManyField(User, related_name="+")


class Departure(TeamSetting):
    """Someone was removed or deactivated, and their work in the team has yet to be stopped.

    While it exists, nothing runs for them there, even if they have been let back in.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="departures")


class ApiToken(models.Model):
    """Lets a program act as a member. Only a hash of the secret is kept."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)  # The secret's last characters, to tell tokens apart.
    scopes = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)


class OneTimeLink(models.Model):
    """Sets a user's password or, without a user, creates the first admin. Using it deletes it."""

    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Invitation(models.Model):
    """Lets whoever holds its link join its maker's team. Only a hash of the secret is kept."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    maker = models.ForeignKey(Member, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=100, blank=True)
    role = models.CharField(max_length=16, choices=Role)
    groups = models.ManyToManyField(Group, related_name="+", blank=True)
    uses_left = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
