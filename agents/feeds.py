"""What processes push to each other about sessions."""

from uuid import UUID

from agents.models import Session
from signoff.push import Feed, Push


def _latest_events(session_ids: list[UUID]) -> dict[UUID, Push]:
    rows = Session.objects.filter(id__in=session_ids).values_list("id", "last_seq")
    return {session_id: {"seq": seq} for session_id, seq in rows}


# ``{"seq"}``: events up to that number are stored. The other pushes are about an answer that is
# being streamed: ``{"kind", "offset", "text"}`` is a delta, and ``{"saved"}`` how much is stored.
SESSIONS = Feed("sessions", check=_latest_events)

# ``{"runner"}``: that runner has new input. Every worker follows the one key.
RUNNERS = Feed("runners")
ALL_RUNNERS = UUID(int=0)
