"""A person's own address, and what they want sent there."""

from django.conf import settings
from django.db import transaction
from typing_extensions import TypedDict

from approvals.notifications.models import Preference
from signoff.accounts.models import User
from signoff.accounts.profile import change_profile


class EmailSettings(TypedDict):
    email: str
    send_email: bool
    include_arguments: bool
    site_sends_email: bool


def preference_of(user: User) -> Preference:
    return Preference.objects.filter(user=user).first() or Preference(user=user)


def show_settings(user: User) -> EmailSettings:
    preference = preference_of(user)
    return EmailSettings(
        email=user.email,
        send_email=preference.send_email,
        include_arguments=preference.include_arguments,
        site_sends_email=settings.MAIL_SERVER is not None,
    )


@transaction.atomic
def change_settings(user: User, *, email: str | None = None, **switches: bool) -> None:
    """What is not given stays as it is."""
    Preference.objects.update_or_create(user=user, defaults=switches)
    change_profile(user, actor=user, email=email)
