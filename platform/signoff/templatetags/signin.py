from typing import Any

from django import template
from django.conf import settings

from signoff.accounts.access import may_use_password
from signoff.accounts.models import User

register = template.Library()


@register.simple_tag
def ways_in() -> dict[str, Any]:
    return {"provider": settings.OIDC and settings.OIDC.name, "passwords": settings.PASSWORDS}


@register.filter
def uses_password(user: User) -> bool:
    return user.has_usable_password() and may_use_password(user)
