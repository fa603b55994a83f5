from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models import Session
from signoff.accounts.models import Member, Team
from signoff.ids import new_id

# The code of the notice that a session gets when a share is removed.
UNSHARED = "unshared"


class Access(models.TextChoices):
    READ = "read", "Can read"
    TAKE_PART = "take_part", "Can take part"


class Share(models.Model):
    """Whoever changes one holds its session's lock. Of two that cover a person, the wider holds."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="shares", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    # Null for the whole team, including those who join it later.
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    access = models.CharField(max_length=16, choices=Access)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["team", "member", "session"], name="share_by_reader")]
        constraints = [
            models.UniqueConstraint(fields=["session", "member"], name="share_once"),
            models.UniqueConstraint(
                fields=["session"], condition=Q(member=None), name="team_share_once"
            ),
        ]

    @property
    def username(self) -> str | None:
        return self.member.user.username if self.member else None
