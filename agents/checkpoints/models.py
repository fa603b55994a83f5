from django.db import models
from django.db.models import Q

from agents.models import Call
from signoff.accounts.models import Team, User


class Checkpoint(models.Model):
    """One write to a file. The row is committed first, so the write may never have followed.

    ``agents.checkpoints.states`` says how a file's state is named.
    """

    id = models.BigAutoField(primary_key=True)
    call = models.ForeignKey(Call, models.CASCADE, related_name="+")
    # Whose workspace the path is in.
    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    before = models.CharField(max_length=128)
    after = models.CharField(max_length=128)
    # The bytes of ``before``, deflated. Null if there were none, or they are not kept.
    content = models.BinaryField(null=True)
    # What the content counts for against the user's limit.
    weight = models.PositiveIntegerField(default=0)
    # How many of the folders above the file were made for it.
    new_folders = models.PositiveSmallIntegerField(default=0)
    # The write has been taken back. The row stays until a rewind's transaction has reported that.
    restored = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["user", "team", "id", "weight"],
                condition=Q(weight__gt=0),
                name="checkpoint_by_age",
            )
        ]
