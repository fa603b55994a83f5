from django.db import models
from django.utils import timezone

from signoff.accounts.models import Team, User
from signoff.db.fields import CleanTextField
from signoff.ids import new_id


class Attachment(models.Model):
    """A file that a person uploaded, or an image that a tool returned while it ran as them."""

    id = models.UUIDField(primary_key=True, default=new_id)
    team = models.ForeignKey(Team, models.CASCADE)
    owner = models.ForeignKey(User, models.CASCADE)
    name = CleanTextField()
    size = models.PositiveBigIntegerField()
    # Where it landed in its owner's workspace. Empty for an image that is nowhere else.
    path = CleanTextField(blank=True)
    # The SHA-256 of the file as it came. Empty for one that a message names as ``@path``.
    digest = models.CharField(max_length=64, db_index=True)
    # False while an upload is in no message. Only then can it be discarded.
    in_use = models.BooleanField(default=True)
    # The image as models are sent it, whatever becomes of the file. It goes only to make room.
    image = models.BinaryField(null=True)
    image_size = models.PositiveIntegerField(default=0)
    media_type = models.CharField(max_length=128)
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    # How that image differs from the original, where a reader could miss something.
    notice = CleanTextField(blank=True)
    # Written once, for models that cannot see.
    description = CleanTextField(blank=True)
    # When it was uploaded, or last returned by a tool.
    kept_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # With it, SQLite adds up a person's images without reading through them.
        indexes = [models.Index(fields=["owner", "team", "kept_at", "image_size"])]
