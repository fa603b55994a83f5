"""Shared sessions follow their team's members, whichever page or command changed those.

They do so after the commit, since a session is locked before its team. Should the process die in
between, the kernel still runs nothing for someone who may not act.
"""

from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from agents.sharing.models import Share
from signoff.accounts.models import Member, Role, User


@receiver(post_delete, sender=Member)
def _left(instance: Member, **_: Any) -> None:
    transaction.on_commit(partial(_follow, instance.team_id, instance.user_id, has_left=True))


@receiver(post_save, sender=Member)
def _changed_role(instance: Member, created: bool, **_: Any) -> None:
    if instance.role == Role.AUDITOR and not created:
        transaction.on_commit(partial(_follow, instance.team_id, instance.user_id))


@receiver(post_save, sender=User)
def _deactivated(instance: User, **_: Any) -> None:
    if not instance.is_active:
        for team_id in instance.memberships.values_list("team", flat=True):
            transaction.on_commit(partial(_follow, team_id, instance.id))


def _follow(team_id: UUID, user_id: UUID, *, has_left: bool = False) -> None:
    # The kernel is slow to load, and most commands need none of it.
    from agents.sharing.actions import follow_membership
    from agents.sharing.stopping import unfinished_turns

    shared = Share.objects.filter(team=team_id, session__owner=user_id).values("session")
    turns = unfinished_turns().filter(session__team=team_id, actor=user_id)
    in_company = turns.filter(~Q(session__owner=user_id) | Q(session__in=shared))
    session_ids = set(in_company.values_list("session", flat=True))
    if has_left:
        session_ids.update(shared.values_list("session", flat=True))
    for session_id in sorted(session_ids):
        follow_membership(session_id)
