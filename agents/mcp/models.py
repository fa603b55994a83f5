from typing import Any

from django.db import models
from django.utils import timezone

from signoff.accounts.models import Member, TeamSetting
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.formats.digests import json_digest
from signoff.ids import new_id
from signoff.secrets import EncryptedTextField


class Server(TeamSetting):
    """Reached at ``url``, or started by ``command``."""

    name = models.CharField(max_length=64)
    url = CleanTextField(blank=True)
    allow_private = models.BooleanField(default=False)
    header = models.CharField(max_length=64, default="Authorization")
    token = EncryptedTextField(blank=True)
    token_env = models.CharField(max_length=128, blank=True)
    per_user = models.BooleanField(default=False)
    command = OrderedJSONField(default=list)
    env = OrderedJSONField(default=dict)
    pass_env = OrderedJSONField(default=list)
    untrusted = models.BooleanField(default=False)
    # Names or globs of its tools, as an admin declared them.
    read_only = OrderedJSONField(default=list)
    repeatable = OrderedJSONField(default=list)
    parallel = OrderedJSONField(default=list)
    handshake = models.BooleanField(default=False)
    timeout_seconds = models.PositiveIntegerField(default=120)
    connect_timeout_seconds = models.PositiveIntegerField(default=30)
    question_timeout_seconds = models.PositiveIntegerField(default=300)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="server_name_unique")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        """People gave their tokens to one address. What remains is listed again."""
        super().save(*args, **kwargs)
        if self.per_user:
            self.links.exclude(member__isnull=False, given_to=self.url).delete()
        else:
            self.links.exclude(member=None).delete()
            self.links.get_or_create(team_id=self.team_id, member=None)
        self.links.update(checked_at=None, problem="", due_at=timezone.now(), changed_on=None)

    @property
    def target(self) -> str:
        return json_digest(self.url, self.command, self.env, self.pass_env)


class Link(TeamSetting):
    """A way into a server, the team's or one member's, and the tools that were found that way."""

    server = models.ForeignKey(Server, models.CASCADE, related_name="links")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    token = EncryptedTextField(blank=True)
    given_to = CleanTextField(blank=True)
    # ``Definition``s, and the reason for each tool that was left out, by its name.
    tools = OrderedJSONField(default=list)
    left_out = OrderedJSONField(default=dict)
    # The server's ``target`` when they were listed, and a digest of the listing as it came.
    target = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    protocol = models.CharField(max_length=32, blank=True)
    # Why the last attempt failed, never in the server's own words.
    problem = CleanTextField(blank=True)
    checked_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    # How much its changes have added to the audit trail on that day, or since a review.
    changed_on = models.DateField(null=True)
    changed_characters = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["server", "member"], name="one_link_per_member"),
            models.UniqueConstraint(
                fields=["server"], condition=models.Q(member=None), name="one_link_per_team"
            ),
        ]

    @property
    def is_listed(self) -> bool:
        return self.target == self.server.target

    @property
    def lacks_token(self) -> bool:
        return self.server.per_user and self.given_to != self.server.url

    @property
    def key(self) -> str:
        """A connection serves only while this stays the same."""
        server = self.server
        access = server.header, server.token, server.token_env, self.token, server.allow_private
        return json_digest(str(self.id), server.target, server.handshake, access)


class ToolChange(models.Model):
    """For admins to read. ``before`` is null for a new tool, and ``after`` for one that is gone."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    server = models.ForeignKey(Server, models.CASCADE, related_name="changes")
    tool = models.CharField(max_length=64)
    before = OrderedJSONField(null=True)
    after = OrderedJSONField(null=True)
    reviewed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
