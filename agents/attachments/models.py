from django.db import models
from django.utils import timezone

from signoff.accounts.models import Team, User
from signoff.fields import CleanTextField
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
    # The SHA-256 of the file as it was uploaded.
    digest = models.CharField(max_length=64, blank=True)
    # False while an upload is in no message. Only then can it be discarded.
    in_use = models.BooleanField(default=True)
    # The image as models are sent it. It never changes, whatever becomes of the file.
    image = models.BinaryField(null=True)
    media_type = models.CharField(max_length=128)
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    # How that image differs from the original, where a reader could miss something.
    notice = CleanTextField(blank=True)
    # Written once, for models that cannot see.
    description = CleanTextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
