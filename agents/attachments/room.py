"""Bounds on what one person's attachments take in the database. Their files are never touched."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from agents.attachments.models import Attachment

MOST_UNSENT = 1000
UNSENT_LIFETIME = timedelta(days=7)
# Bounds the work of one save after the limit has been lowered.
_DROPPED_AT_ONCE = 500


def save_making_room(attachment: Attachment) -> None:
    """The oldest give way. Sessions are kept, so a full store would otherwise stay full."""
    attachment.save(force_insert=True)
    own = Attachment.objects.filter(team=attachment.team_id, owner=attachment.owner_id)
    others = own.exclude(id=attachment.id)
    _forget_abandoned(others.filter(in_use=False))
    if attachment.image_size:
        used = own.aggregate(size=Sum("image_size"))["size"]
        if used > settings.LIMITS.stored_image_bytes:
            _drop_images(others, used - settings.LIMITS.stored_image_bytes)


def _forget_abandoned(unsent: QuerySet[Attachment]) -> None:
    surplus = unsent.order_by("-kept_at").values("id")[MOST_UNSENT - 1 :]
    unsent.filter(Q(id__in=surplus) | Q(kept_at__lt=timezone.now() - UNSENT_LIFETIME)).delete()


def _drop_images(attachments: QuerySet[Attachment], excess_bytes: int) -> None:
    oldest = attachments.filter(image_size__gt=0).order_by("kept_at")
    ids = []
    for id, size in oldest.values_list("id", "image_size")[:_DROPPED_AT_ONCE]:
        ids.append(id)
        if (excess_bytes := excess_bytes - size) <= 0:
            break
    dropped = Attachment.objects.filter(id__in=ids)
    dropped.filter(in_use=False).delete()  # It would be sent without its image, unannounced.
    dropped.update(image=None, image_size=0)
