"""The audit trail's part in two-step sign-in, and the operator's."""

from typing import Any

from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from signoff.accounts.models import User
from signoff.audit.sign_ins import origin_of
from signoff.audit.trail import record_for_user
from signoff.errors import Conflict


@transaction.atomic
def reset_second_factor(user: User, *, actor: User | None = None) -> None:
    """For someone who has lost both their app and their recovery codes."""
    deleted, _ = Authenticator.objects.filter(user=user).delete()
    if not deleted:
        raise Conflict("no_second_factor", f"{user} does not use two-step sign-in.")
    record_for_user(user, "user.second_factor_removed", {}, actor=actor)


@receiver(signals.authenticator_added)
def _added(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        record_for_user(user, "user.second_factor_added", {}, actor=user)


@receiver(signals.authenticator_removed)
def _removed(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        record_for_user(user, "user.second_factor_removed", {}, actor=user)


@receiver(signals.authenticator_reset)
def _renewed(user: User, **_: Any) -> None:
    record_for_user(user, "user.recovery_codes_renewed", {}, actor=user)


@receiver(signals.authenticator_used)
def _used(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        record_for_user(user, "user.recovery_code_used", origin_of(request), actor=user)


@receiver(signals.authentication_failed)
def _failed(request: HttpRequest, user: User, **_: Any) -> None:
    record_for_user(user, "user.second_factor_failed", origin_of(request))
