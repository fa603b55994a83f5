"""Gathering what goes into a frame's next prompt. ``agents.context`` puts it into words."""

from agents.context import texts
from agents.context.prompt import Opening, write_tail
from agents.context.rendering import View, wrap
from agents.kernel.builtins.reading import read_result
from agents.kernel.builtins.searching import offered
from agents.kernel.change import Change
from agents.kernel.speakers import whose_turn
from agents.kernel.state import FrameState
from agents.planning.prompting import about_planning


def compose_prompt(change: Change, state: FrameState) -> None:
    """It is left in ``state.window``, which measures it."""
    frame, setup, window = state.frame, state.setup, state.window
    view = View(state.history.summary, frame.trimmed_before, setup.window, setup.sees)
    window.render(state.history, view)
    tools = state.tools
    if not window.rendering.abridged:
        del tools[read_result.name]
    shown = offered(tools, frame.loaded_tools)
    specs = tuple(tool.spec for tool in shown if tool.name not in setup.withheld)
    schema = state.output_schema
    native = schema.source if schema and state.answers_natively else None
    how_to_answer = texts.ANSWER_AS_JSON if native else texts.ANSWER_BY_TOOL
    window.surround(
        Opening(_instructions(state), specs, native, setup.agent.web_search),
        write_tail(
            change.now,
            setup.actor.time_zone,
            {} if frame.checks_goal else state.session.scratchpad,
            frame.todos,
            [
                *about_planning(state.session, frame),
                _context(state),
                whose_turn(state.turn, state.history),
                how_to_answer if schema else "",
                setup.reminder,
            ],
        ),
    )


def _instructions(state: FrameState) -> str:
    """Only the root frame's answers reach the session's channel."""
    own, formatting = state.setup.instructions, state.session.formatting
    if not (formatting and state.frame.is_root):
        return own
    return f"{own}\n\n{wrap(texts.FORMATTING, formatting)}".lstrip()


def _context(state: FrameState) -> str:
    """It never enters the history, so no summary holds it and no cached prompt depends on it."""
    context = state.turn.context
    is_due = context and state.frame.is_root and state.is_running
    return wrap(texts.TURN_CONTEXT, context) if is_due else ""
