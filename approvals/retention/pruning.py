"""Deleting rows that have outlived their use. Outboxes prune their own logs."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session as SignIn
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.attachments.models import Attachment
from agents.attachments.room import UNSENT_LIFETIME
from agents.sending.models import Sending
from agents.sharing.stopping import unfinished_turns
from approvals.models import Grant, Spend, TopUp
from signoff.accounts.models import Invitation, OneTimeLink
from signoff.db.batches import batch, purge
from signoff.ids import first_id_at

_TURNS_AT_ONCE = 500
# The audit trail has the lasting record of each of these.
_KEPT = timedelta(days=30)
# Longer than any budget's period.
_TOP_UPS_KEPT = timedelta(days=62)


def prune() -> bool:
    now = timezone.now()
    return any(map(purge, _outdated(now))) or _prune_turn_accounts(now)


def _outdated(now: datetime) -> Iterator[QuerySet[Any]]:
    yield SignIn.objects.filter(expire_date__lt=now)
    yield OneTimeLink.objects.filter(expires_at__lt=now)
    yield Invitation.objects.filter(Q(expires_at__lt=now) | Q(uses_left=0))
    yield Attachment.objects.filter(in_use=False, kept_at__lt=now - UNSENT_LIFETIME).only("id")
    yield Sending.objects.filter(message_id__lt=first_id_at(now - _KEPT))
    yield Grant.objects.filter(Q(expires_at__lt=now - _KEPT) | Q(revoked_at__lt=now - _KEPT))
    yield LogEntry.objects.filter(action_time__lt=now - _KEPT)
    old = TopUp.objects.filter(created_at__lt=now - _TOP_UPS_KEPT)
    if old.exists():
        yield old.exclude(account__in=_open_accounts())


def _prune_turn_accounts(now: datetime) -> bool:
    """Only the turn's own budget reads these. Its use is in the team's and the user's rows too."""
    old = Spend.objects.filter(account__startswith="turn:", day__lt=now.date() - timedelta(days=1))
    rows = old.exclude(account__in=_open_accounts()).values_list("team", "account")
    by_team: dict[UUID, list[str]] = {}
    for team_id, account in (found := list(rows[:_TURNS_AT_ONCE])):
        by_team.setdefault(team_id, []).append(account)
    for team_id, accounts in by_team.items():
        with batch():
            Spend.objects.filter(team=team_id, account__in=accounts).delete()
    return len(found) == _TURNS_AT_ONCE


def _open_accounts() -> list[str]:
    return [f"turn:{turn_id}" for turn_id in unfinished_turns().values_list("id", flat=True)]
