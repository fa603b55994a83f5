"""A log line for each turn that ends."""

import logging
from datetime import datetime
from functools import partial
from uuid import UUID

from agents.kernel.change import Change
from agents.models import Event, EventType

logger = logging.getLogger("agents.turns")

_TURN_ENDED = EventType.TURN_ENDED.value


def log_ended_turns(change: Change) -> None:
    for event in change.events:
        if event.type == _TURN_ENDED:
            change.after_commit(partial(_log, change.session.id, event))


def _log(session_id: UUID, event: Event) -> None:
    turn = event.data
    started_at = datetime.fromisoformat(turn["started_at"] or turn["created_at"])
    seconds = (event.at - started_at).total_seconds()
    # Only the code: an error's message may quote a model's server.
    code = turn["error"] and turn["error"]["code"]
    fields = {
        "session": session_id,
        "turn": event.turn_id,
        "outcome": turn["outcome"],
        "code": code,
        "duration_ms": round(seconds * 1000),
        "input_tokens": turn["usage"]["input_tokens"],
        "output_tokens": turn["usage"]["output_tokens"],
    }
    outcome = f"{turn['outcome']} ({code})" if code else turn["outcome"]
    logger.info("A turn ended as %s after %.1f s.", outcome, seconds, extra={"fields": fields})
