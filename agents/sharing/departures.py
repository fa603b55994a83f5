"""Stopping the work of someone who was removed from a team, or deactivated."""

from uuid import UUID

from agents.sharing.actions import follow_membership
from agents.sharing.models import Share
from agents.sharing.stopping import unfinished_turns
from signoff.accounts.departures import wind_up_overlooked
from signoff.accounts.models import Departure


def finish_departures() -> bool:
    """The chore, for what the process that made the change did not get to."""
    wind_up_overlooked()
    if departure := Departure.objects.order_by("id").first():
        finish_departure(departure.team_id, departure.user_id)
    return departure is not None


def finish_departure(team_id: UUID, user_id: UUID) -> None:
    """A session at a time. Doing it twice, or in two processes, does no harm."""
    # Read first: one that comes meanwhile may have work that is not seen below.
    pending = [each.id for each in Departure.objects.filter(team=team_id, user=user_id)]
    turns = unfinished_turns().filter(session__team=team_id, actor=user_id)
    shares = Share.objects.filter(team=team_id, session__owner=user_id)
    session_ids = {id for rows in (turns, shares) for id in rows.values_list("session", flat=True)}
    for session_id in sorted(session_ids):
        follow_membership(session_id)
    Departure.objects.filter(id__in=pending).delete()
