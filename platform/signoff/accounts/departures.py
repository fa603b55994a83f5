"""Ending what someone holds in a team, for good, when they are removed or deactivated.

It hangs on the rows, so it holds whichever page, command or sign-in changed them. What is only rows
ends in the same transaction. Work needs its session's lock, which comes before a team's, so a
``Departure`` is left for ``agents.sharing.departures``.
"""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.signals import post_delete, post_save, pre_save
from django.dispatch import Signal, receiver
from django.utils import timezone

from signoff.accounts.models import ApiToken, Departure, Invitation, Member, OneTimeLink, Team, User

# Sent with ``team_id`` and ``user_id``, in the transaction and under the team's lock. A receiver
# ends what its app keeps for them there, and locks no session.
departed = Signal()

_USERS_AT_ONCE = 20


def wind_up_overlooked() -> None:
    """For accounts that were switched off in the database, or by a process that then died."""
    for user_id in _overlooked().values_list("id", flat=True)[:_USERS_AT_ONCE]:
        _wind_up(user_id)


def _overlooked() -> QuerySet[User]:
    return User.objects.filter(is_active=False, deactivated_at=None)


@transaction.atomic
def _wind_up(user_id: UUID) -> None:
    marks = {"deactivated_at": timezone.now(), "deactivations": F("deactivations") + 1}
    if not _overlooked().filter(id=user_id).update(**marks):
        return
    teams = Team.objects.filter(id__in=Member.objects.filter(user=user_id).values("team"))
    for team in teams.order_by("id").select_for_update(no_key=True):
        _depart(team.id, user_id)
    ApiToken.objects.filter(member__user=user_id).delete()
    Invitation.objects.filter(maker__user=user_id).delete()
    OneTimeLink.objects.filter(user=user_id).delete()


def _depart(team_id: UUID, user_id: UUID) -> None:
    Departure.objects.create(team_id=team_id, user_id=user_id)
    departed.send(Departure, team_id=team_id, user_id=user_id)


@receiver(post_delete, sender=Member)
def _removed(instance: Member, origin: Any, **_: Any) -> None:
    """Tokens and invitations go with the row. With a whole user or team, nothing is left."""
    if getattr(origin, "model", type(origin)) not in (User, Team):
        _depart(instance.team_id, instance.user_id)


@receiver(pre_save, sender=User)
def _before_saving(instance: User, update_fields: Any, **_: Any) -> None:
    """Neither a quick reactivation nor the saving of an old copy brings anything back."""
    if not instance._state.adding and update_fields != {"last_login"}:
        if _overlooked().filter(id=instance.id).exists():
            _wind_up(instance.id)
        instance.refresh_from_db(fields=["deactivated_at", "deactivations"])


@receiver(post_save, sender=User)
def _saved(instance: User, **_: Any) -> None:
    if instance.is_active and instance.deactivated_at:
        User.objects.filter(id=instance.id, is_active=True).update(deactivated_at=None)
    elif not instance.is_active and not instance.deactivated_at:
        _wind_up(instance.id)
