"""The schedules of a site that was restored from a backup."""

from datetime import datetime

from django.utils import timezone

from agents.automation.models import Automation, Run
from agents.automation.notifying import tell
from agents.automation.running import record_without_session

NOTE = "The site was restored from a backup. It may have run since that was made."


def skip_missed_ticks(backup_at: datetime) -> str:
    now = timezone.now()
    missed = list(Automation.objects.filter(due_at__lte=now))
    for row in missed:
        if not row.runs.filter(tick=row.due_at).exists():
            run = Run(automation=row, cause=Run.Cause.CATCH_UP, tick=row.due_at)
            record_without_session(run, Run.Status.SKIPPED, NOTE)
        row.plan(now)
        row.store("due_at")
        tell(row, "skipped a run", NOTE)
    return f"Schedules whose missed runs were skipped: {len(missed):,}." if missed else ""
