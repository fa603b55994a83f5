from django import template
from django.conf import settings

from signoff.limits import Limits

register = template.Library()


@register.simple_tag
def attachment_limits() -> Limits:
    limits: Limits = settings.LIMITS
    return limits
