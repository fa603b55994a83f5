"""Telling a frame's model and its user which MCP servers they have to do without."""

from agents.context.history import Entry
from agents.kernel.change import Change
from agents.kernel.messages import add_message
from agents.kernel.state import FrameState
from agents.mcp.readiness import find_outages
from agents.models import Message

OUTAGE = "outage"


async def list_tools(state: FrameState) -> None:
    state.outages = await find_outages(state.setup.links, state.setup.actor.id)


def report_outages(change: Change, state: FrameState) -> None:
    """The history says what was told, so a turn that resumes does not tell it again."""
    history = state.history
    notes = [entry.message for entry in history.entries if entry.message.kind == OUTAGE]
    for outage in state.outages or ():
        told_in = [note.turn_id for note in notes if note.text == outage.for_model]
        if not (state.turn_id in told_in or (told_in and outage.lasting)):
            role, text = Message.Role.NOTE, outage.for_model
            note = add_message(change, state.frame, history.length, role, kind=OUTAGE, text=text)
            history.entries.append(Entry(note))
            change.notify(state.frame, "mcp_unavailable", outage.for_user)
