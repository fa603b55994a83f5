"""What is done by the clock. Any number of processes may run these at once."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.automation import running
from agents.automation.access import locked
from agents.automation.models import Automation, Kind, Run
from agents.kernel.gate import gate
from signoff.accounts.models import Member, Role
from signoff.audit import trail
from signoff.db import threads

logger = logging.getLogger(__name__)

HISTORY = timedelta(days=90)
# A tick that is found later than this counts as a catch-up.
_ON_TIME = timedelta(minutes=2)
_BATCH = 10
_FORGOTTEN_AT_ONCE = 500
OVERLAP = "The run before it was still going."
BROKEN = "It could not be started. The operator's log says why."


def run_due_schedules() -> bool:
    due = Automation.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    return sum(_tick(row_id) for row_id in list(due.values_list("id", flat=True)[:_BATCH])) > 0


def pause_what_cannot_run() -> bool:
    """Every run checks this too. Here it is said before the time for a run has come."""
    able = Member.objects.filter(
        team=OuterRef("team"), user=OuterRef("owner"), user__is_active=True
    ).exclude(role=Role.AUDITOR)
    live = Automation.objects.filter(pause_reason="").exclude(kind=Kind.SCHEDULE, due_at=None)
    stranded = live.filter(~Exists(able) | Q(agent__retired=True) | _profile_is_gone(live))
    ids = list(stranded.values_list("id", flat=True)[:_BATCH])
    for row_id in ids:
        with transaction.atomic():
            row = locked(row_id)
            if row and not row.pause_reason and (obstacle := running.obstacle_to(row)):
                trail.append(running.suspend(row, obstacle))
    return len(ids) == _BATCH


def forget_old_runs() -> bool:
    """A digest stays as long as its trigger: GitHub's signatures never expire."""
    old = Run.objects.filter(digest="", ended_at__lt=timezone.now() - HISTORY)
    ids = list(old.values_list("id", flat=True)[:_FORGOTTEN_AT_ONCE])
    if ids:
        Run.objects.filter(id__in=ids).delete()
    return len(ids) == _FORGOTTEN_AT_ONCE


def _profile_is_gone(rows: QuerySet[Automation]) -> Q:
    """Profiles are the gate's, so no query here can join them."""
    gone = Q(id__in=[])
    for team_id, profile in rows.exclude(profile="").values_list("team", "profile").distinct():
        if profile not in gate().profiles(team_id):
            gone |= Q(team=team_id, profile=profile)
    return gone


@transaction.atomic
def _tick(row_id: UUID) -> bool:
    """The run and the next time are one commit. Ticks that were missed since go with this one."""
    row, now = locked(row_id, skip_locked=True), timezone.now()
    if row is None or row.due_at is None or row.due_at > now:
        return False
    cause = Run.Cause.CATCH_UP if now - row.due_at > _ON_TIME else Run.Cause.TICK
    run = Run(automation=row, cause=cause, tick=row.due_at)
    try:
        with transaction.atomic():
            row.plan(now)
            row.store("due_at")
            _take(run)
    except threads.DATABASE_TROUBLE:
        raise
    except Exception:  # Left due, it would stand before every other schedule for ever.
        logger.exception("The schedule %s could not be started.", row.id)
        running.record_without_session(run, Run.Status.FAILED, BROKEN)
        trail.append(running.suspend(row, BROKEN))
    return True


def _take(run: Run) -> None:
    row = run.automation
    if row.runs.filter(tick=run.tick).exists():  # A machine whose clock is behind planned it again.
        return
    if obstacle := running.obstacle_to(row):
        running.record_without_session(run, Run.Status.SKIPPED, obstacle)
        trail.append(running.suspend(row, obstacle))
    elif running.is_at_work(row):
        running.record_without_session(run, Run.Status.SKIPPED, OVERLAP)
    else:
        running.start_run(run)
