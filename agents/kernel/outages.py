"""Telling a frame's model and its user which MCP servers they have to do without."""

from functools import partial

from agents.context.history import Entry
from agents.kernel.change import Change
from agents.kernel.messages import add_message
from agents.kernel.state import FrameState
from agents.mcp.readiness import Outage, find_outages
from agents.models import Message

OUTAGE = "outage"


def settle_outages(change: Change, state: FrameState) -> bool:
    """False if the agent's servers have yet to be asked for their tools. That is then awaited."""
    if state.setup.links and state.outages is None:
        state.awaited.append(partial(_list_tools, state))
        return False
    if state.outages:
        _report(change, state, state.outages)
    return True


async def _list_tools(state: FrameState) -> None:
    state.outages = await find_outages(state.setup.links, state.setup.actor.id)


def _report(change: Change, state: FrameState, outages: list[Outage]) -> None:
    """The history says what was told, so a turn that resumes does not tell it again."""
    history = state.history
    notes = [entry.message for entry in history.entries if entry.message.kind == OUTAGE]
    for outage in outages:
        told_in = [note.turn_id for note in notes if note.text == outage.for_model]
        if not (state.turn_id in told_in or (told_in and outage.lasting)):
            role, text = Message.Role.NOTE, outage.for_model
            note = add_message(change, state.frame, history.length, role, kind=OUTAGE, text=text)
            history.entries.append(Entry(note))
            change.notify(state.frame, "mcp_unavailable", outage.for_user)
