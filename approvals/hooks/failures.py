"""Telling admins and the operator that a hook is failing the calls that it guards."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from approvals.hooks.models import HookFailure
from approvals.hooks.packages import PythonHook
from approvals.hooks.remote import HttpHook
from approvals.notifications.outbox import warn_admins
from signoff.accounts.models import Team
from signoff.db import threads
from signoff.formats.digests import json_digest
from signoff.teamfile.faults import quoted

logger = logging.getLogger(__name__)

SHOWN_FOR = timedelta(days=1)


async def report_failure(hook: PythonHook | HttpHook, team: str, reason: str) -> None:
    logger.warning("The hook %s failed, so a call is denied: %s", hook.name, reason)
    with suppress(*threads.DATABASE_TROUBLE):
        await threads.WRITERS.run(_record, hook, team, reason)


def recent_failure(key: str) -> HookFailure | None:
    since = timezone.now() - SHOWN_FOR
    return HookFailure.objects.filter(hook=json_digest(key), at__gt=since).first()


def forget_old_failures() -> None:
    HookFailure.objects.filter(at__lt=timezone.now() - SHOWN_FOR).delete()


@transaction.atomic
def _record(hook: PythonHook | HttpHook, team: str, reason: str) -> None:
    """Admins are warned at most once a day."""
    failure = HookFailure(hook=json_digest(hook.key), reason=reason, at=timezone.now())
    HookFailure.objects.bulk_create(
        [failure], update_conflicts=True, update_fields=["reason", "at"], unique_fields=["hook"]
    )
    warn_admins(
        Team.objects.get(name=team).id,
        f"hook-failing:{failure.hook}:{failure.at.date()}",
        f"The hook {quoted(hook.name)} is failing",
        f"{reason} Calls that it cannot check are denied.",
        reverse("entries", args=["hooks"]),
    )
