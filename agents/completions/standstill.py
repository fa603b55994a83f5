"""What a waiting turn needs: results from the client, or something from people."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from agents.kernel.gate import gate
from agents.models import Call, Frame, Turn
from agents.models.history import CALLER_PREFIX
from signoff.text import dump_json

WAITING = "This waits for a person:\n\n{items}\n\nSend any message afterwards to get the result."
_NEEDS = {
    "approvals": "Approve or reject `{tool}`",
    "questions": "Answer the agent's question",
    "top_ups": "Raise the budget (an admin)",
}


@dataclass(frozen=True, slots=True)
class Standstill:
    # The session's last event at the time.
    seq: int
    calls: list[dict[str, Any]] = field(default_factory=list)
    words: str = ""
    links: list[str] = field(default_factory=list)


def standstill_of(session_id: UUID, site_url: str) -> Standstill | None:
    """None if nothing waits, or only for what ends by itself."""
    waiting = Turn.objects.filter(session=session_id, status=Turn.Status.WAITING)
    if (turn := waiting.select_related("session").first()) is None:
        return None
    seq = turn.session.last_seq
    if ids := [wait["call"] for wait in turn.waiting_for or () if wait["kind"] == "result"]:
        return Standstill(seq, [_show(c) for c in Call.objects.filter(id__in=ids).order_by("id")])
    requests = gate().snapshot([turn.id])
    needs = {
        f"{site_url}/inbox/{request['id']}": words.format(tool=request.get("tool"))
        for kind, words in _NEEDS.items()
        for request in requests[kind]
        if request["status"] == "pending"
    }
    holds = Frame.objects.filter(turn=turn, hold__isnull=False).values_list("hold", flat=True)
    items = [*{hold["message"] for hold in holds}, *(f"{w}: {link}" for link, w in needs.items())]
    listed = "\n".join(f"- {item}" for item in items)
    return Standstill(seq, words=WAITING.format(items=listed), links=list(needs)) if items else None


def _show(call: Call) -> dict[str, Any]:
    """With the arguments as they were approved."""
    name, arguments = call.tool.removeprefix(CALLER_PREFIX), dump_json(call.arguments)
    return {
        "id": str(call.id),
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }
