"""What becomes of someone's schedules and triggers when they are removed or deactivated."""

from typing import Any
from uuid import UUID

from django.dispatch import receiver

from agents.automation.models import Automation, State
from signoff.accounts.departures import departed
from signoff.audit import trail


@receiver(departed)
def _stop_theirs(team_id: UUID, user_id: UUID, **_: Any) -> None:
    """Like their tokens, their secrets end for good. Coming back resumes nothing."""
    from agents.automation import running  # Most commands never need the kernel.

    theirs = Automation.objects.filter(team=team_id, owner=user_id)
    theirs.update(secret="", old_secret="", old_secret_until=None)  # This locks them, too.
    for row in theirs.select_related("owner", "agent"):
        if not row.pause_reason and row.state != State.FINISHED:
            trail.append(running.suspend(row, running.obstacle_to(row) or "Its owner was away."))
