from django.db import models

from signoff.accounts.models import Team
from signoff.db.fields import CleanTextField


class Wait(models.Model):
    """How long a settled approval waited. It has the approval's id, and outlives its session."""

    id = models.UUIDField(primary_key=True)
    team = models.ForeignKey(Team, models.CASCADE, db_index=False, db_constraint=False)
    day = models.DateField()  # On which it was settled, in UTC.
    user = models.CharField(max_length=150)  # The requester.
    agent = models.CharField(max_length=64)
    tool = CleanTextField()
    # The names of the rules that asked, joined by " + ". Empty if none did.
    rule = CleanTextField(blank=True)
    outcome = models.CharField(max_length=16)
    milliseconds = models.PositiveBigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["team", "day"], name="wait_by_day")]
