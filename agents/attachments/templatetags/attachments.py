from django import template
from django.conf import settings

from signoff.limits import Limits

register = template.Library()

_THUMBNAIL = {"width": 320, "height": 224}


@register.simple_tag
def attachment_limits() -> Limits:
    limits: Limits = settings.LIMITS
    return limits


@register.simple_tag
def thumbnail_size(image: dict[str, int]) -> dict[str, int]:
    """So that the page keeps the place, and does not jump when the image arrives."""
    scale = min(1, *(most / image[side] for side, most in _THUMBNAIL.items()))
    return {side: max(round(image[side] * scale), 1) for side in _THUMBNAIL}
