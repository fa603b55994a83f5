"""Resetting a password by mail, and confirming the address that such a mail may go to.

Any signed-in browser or API token can change a profile's address. Were that enough for a reset,
either could be turned into the password.
"""

from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db import transaction

from signoff.accounts.access import may_use_password
from signoff.accounts.links import LinkSpent, link_to
from signoff.accounts.models import User
from signoff.audit.trail import record_for_user
from signoff.errors import Conflict
from signoff.outbox.table import enqueue
from signoff.signin.models import Letter

LIFETIME = timedelta(hours=1)
_ACCOUNTS_PER_ADDRESS = 5
_LANE = "mail"


def resets_by_mail() -> bool:
    return settings.MAIL_SERVER is not None and settings.PASSWORDS


def can_reset(user: User) -> bool:
    """An account without a password belongs to the provider or to a program, and gets none."""
    has_password = user.has_usable_password() and may_use_password(user)
    return user.is_active and has_password and bool(user.email) and user.email_confirmed


def request_reset(name: str, origin: dict[str, str | None]) -> None:
    """Takes a username or an address, and does not tell whether it is anyone's."""
    named = User.objects.filter(username=name.lower())
    if name.isascii():  # PostgreSQL would match other spellings too, each with attempts of its own.
        named |= User.objects.filter(email__iexact=name)
    for user in named.filter(email_confirmed=True).order_by("id")[:_ACCOUNTS_PER_ADDRESS]:
        if can_reset(user):
            with transaction.atomic():
                _post(user, Letter.Purpose.RESET)
                record_for_user(user, "user.reset_requested", origin)


def request_confirmation(user: User) -> None:
    if not (resets_by_mail() and user.email):
        raise Conflict("nothing_to_confirm", "There is no address to confirm, or mail is off.")
    _post(user, Letter.Purpose.CONFIRM)


def confirmation_link(user: User) -> str:
    signed = _signer(user).sign("")
    return link_to("confirm_email", signed.removeprefix(":"), settings.PUBLIC_URL)


def check_confirmation(user: User, token: str) -> None:
    try:
        _signer(user).unsign(f":{token}", max_age=LIFETIME)
    except signing.BadSignature:
        raise LinkSpent from None


@transaction.atomic
def confirm_email(user: User, token: str) -> None:
    check_confirmation(user, token)
    unchanged = User.objects.filter(id=user.id, email=user.email, email_confirmed=False)
    if unchanged.update(email_confirmed=True):
        record_for_user(user, "user.email_confirmed", {}, actor=user)


def _post(user: User, purpose: Letter.Purpose) -> None:
    enqueue([Letter(lane=_LANE, user=user, purpose=purpose, address=user.email)])


def _signer(user: User) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"signoff.confirm-email {user.id} {user.email}")
