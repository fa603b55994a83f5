"""Sessions follow their team's members, whichever page or command changed those.

They do so after the commit, since a session is locked before its team. Should the process die in
between, the kernel runs nothing for someone who may not act, and a chore finishes a departure.
"""

from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from agents.sharing.models import Share
from signoff.accounts.departures import departed
from signoff.accounts.models import Member, Role


@receiver(departed)
def _departed(team_id: UUID, user_id: UUID, **_: Any) -> None:
    # The kernel is slow to load, and most commands need none of it.
    def finish() -> None:
        from agents.sharing.departures import finish_departure

        finish_departure(team_id, user_id)

    transaction.on_commit(finish, robust=True)


@receiver(post_save, sender=Member)
def _changed_role(instance: Member, created: bool, **_: Any) -> None:
    if instance.role == Role.AUDITOR and not created:
        transaction.on_commit(partial(_stop_in_company, instance.team_id, instance.user_id))


def _stop_in_company(team_id: UUID, user_id: UUID) -> None:
    """A new auditor's work in sessions that others are in, where it would hold up their turns."""
    from agents.sharing.actions import follow_membership
    from agents.sharing.stopping import unfinished_turns

    turns = unfinished_turns().filter(session__team=team_id, actor=user_id)
    shared = Share.objects.filter(team=team_id, session__owner=user_id).values("session")
    in_company = turns.filter(~Q(session__owner=user_id) | Q(session__in=shared))
    for session_id in sorted(set(in_company.values_list("session", flat=True))):
        follow_membership(session_id)
