"""What processes push to each other about sessions."""

from typing import Any
from uuid import UUID

from agents import sql
from agents.events.stored import EventData
from agents.models import Call
from signoff.push import Feed, Push
from signoff.text import dump_json_quickly

_PUSHED_CHARACTERS = 32_000


def _latest_events(session_ids: list[str]) -> dict[str, Push]:
    seqs = sql.last_seqs(session_ids)
    return {key: {"seq": seqs[key]} if key in seqs else {"gone": True} for key in session_ids}


# ``{"seq"}``: events up to that number are stored, and ``"events"`` may hold the latest as JSON.
# ``{"output"}`` is what a running call has printed, and ``{"gone"}`` follows a deletion.
# The other pushes are about an answer that is being streamed: ``{"kind", "offset", "text"}`` is a
# delta, and ``{"saved"}`` says how much of it is stored.
SESSIONS = Feed("sessions", check=_latest_events)

# ``{"runner"}``: that runner has new input. Every worker follows the one key.
RUNNERS = Feed("runners")
ALL_RUNNERS = UUID(int=0)


def push_events(session_id: UUID, events: list[EventData]) -> None:
    """Small events travel with the push, so that a follower who is up to date reads nothing."""
    push: Push = {"seq": events[-1]["seq"]}
    if len(text := dump_json_quickly(events)) <= _PUSHED_CHARACTERS:
        push["events"] = text
    SESSIONS.publish(session_id, push)


def output_push(call: Call, output: dict[str, Any], since: int) -> Push:
    address = {"turn": str(call.turn_id), "frame": str(call.frame_id), "since": since}
    return address | {"output": {"call": str(call.id), **output}}
