from collections.abc import Set

from django.db import models

from signoff.accounts.models import TeamSetting
from signoff.db.fields import CleanTextField


class Access(models.TextChoices):
    NONE = "none"
    READ = "read"
    WRITE = "write"


class Folder(TeamSetting):
    """A team folder. Its files are kept under its id."""

    name = models.CharField(max_length=64)
    description = CleanTextField(blank=True)
    # Names of groups.
    readers = models.JSONField(default=list)
    writers = models.JSONField(default=list)
    everyone = models.CharField(max_length=8, choices=Access, default=Access.NONE)
    # The row outlives its entry, so that declaring the name again brings the files back.
    removed = models.BooleanField(default=False)

    is_back = False  # Whether the change in hand has declared it again.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="folder_name_unique")]

    def access_for(self, groups: Set[str]) -> Access:
        if self.everyone == Access.WRITE or not groups.isdisjoint(self.writers):
            return Access.WRITE
        if self.everyone == Access.READ or not groups.isdisjoint(self.readers):
            return Access.READ
        return Access.NONE
