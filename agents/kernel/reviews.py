"""What follows a finished round. Each review may object; the first that does decides."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from agents.context import texts
from agents.context.history import Entry, load_entries
from agents.context.prompt import list_todos, open_todos
from agents.kernel.builtins.answers import FINAL_ANSWER, answer_in
from agents.kernel.builtins.notes import write_todos
from agents.kernel.change import Change
from agents.kernel.endings import Ending, cut_short, failed
from agents.kernel.state import FrameState
from agents.kernel.tasks import running_tasks
from agents.kernel.typed_lines import ending_after
from agents.models import Call, Message, Outcome, Turn
from agents.providers.types import Stop
from signoff.text import dump_json, load_json

LOOP_WARNING, LOOP_LIMIT = 3, 5
TODO_NUDGES = 2
REQUIRED_TOOL_REMINDERS = 3
SCHEMA_RETRIES = 3

_FENCED = re.compile(r"```(?:json)?\n(.*)```", re.DOTALL)


@dataclass(frozen=True, slots=True)
class GoOn:
    """Run another round, after a note to the model if there is one."""

    kind: str = ""
    note: str = ""


@dataclass(frozen=True, slots=True)
class WaitForTasks:
    until: datetime


Next = GoOn | WaitForTasks | Ending


def review(change: Change, state: FrameState, entry: Entry) -> Next:
    for check in REVIEWS:
        if following := check(change, state, entry):
            return following
    return Ending(Outcome.COMPLETED, entry.message.text)


def _command_ended(change: Change, state: FrameState, entry: Entry) -> Next | None:
    if not state.frame.runs_command:
        return None
    (call,) = entry.calls
    if call.status == Call.Status.SUCCEEDED:
        return Ending(Outcome.COMPLETED, call.result)
    return failed(f"command_{call.status}", call.result)


def _typed_line_ended(change: Change, state: FrameState, entry: Entry) -> Next | None:
    return ending_after(entry.calls[0]) if state.turn.origin == Turn.Origin.SHELL else None


def _refused(change: Change, state: FrameState, entry: Entry) -> Next | None:
    if entry.message.kind != Stop.REFUSAL:
        return None
    return cut_short(Outcome.REFUSED, entry.message.text, entry.message.text)


def _truncated(change: Change, state: FrameState, entry: Entry) -> Next | None:
    if entry.message.kind != Stop.LENGTH or entry.calls:
        return None
    message = "The answer reached the model's output limit. Ask it to go on, or raise the limit."
    return cut_short(Outcome.TRUNCATED, message, entry.message.text)


def _schema_retries_spent(change: Change, state: FrameState, entry: Entry) -> Next | None:
    wrong = [c for c in entry.calls if c.tool == FINAL_ANSWER and c.status != Call.Status.SUCCEEDED]
    if state.output_schema and wrong and _wrong_answers(state) > SCHEMA_RETRIES:
        return _no_valid_answer(wrong[0].result)
    return None


def _looping(change: Change, state: FrameState, entry: Entry) -> Next | None:
    tool, count = _longest_streak(state, entry)
    if count >= LOOP_LIMIT:
        message = f"The agent called {tool} {count} times in a row with the same result."
        return cut_short(Outcome.LOOPING, message)
    if count == LOOP_WARNING and not _final_call(state, entry):
        return GoOn("looping", texts.LOOPING.format(tool=tool, count=count))
    return None


def _has_results(change: Change, state: FrameState, entry: Entry) -> Next | None:
    return GoOn() if entry.calls and not _final_call(state, entry) else None


def _paused(change: Change, state: FrameState, entry: Entry) -> Next | None:
    return GoOn() if entry.message.kind == Stop.PAUSE else None


def _unread_mail(change: Change, state: FrameState, entry: Entry) -> Next | None:
    return GoOn() if state.has_mail else None


def _unfinished_tasks(change: Change, state: FrameState, entry: Entry) -> Next | None:
    """Nobody would come back to an unattended session for a result, so its turn waits."""
    if not (state.frame.is_root and state.session.unattended):
        return None
    tasks = list(running_tasks(change).filter(turn=state.turn_id))
    if not tasks:
        return None
    deadline = state.turn.deadline_at
    if deadline is None:
        deadline = change.now + timedelta(seconds=state.setup.agent.deadline_seconds)
        change.update(state.turn, deadline_at=deadline)
    if change.now < deadline:
        return WaitForTasks(deadline)
    names = ", ".join(f'"{task.title}" ({task.id})' for task in tasks)
    return cut_short(Outcome.TIMED_OUT, f"These tasks were not done by the deadline: {names}.")


def _open_todos(change: Change, state: FrameState, entry: Entry) -> Next | None:
    todos = open_todos(state.frame.todos)
    if (
        not todos
        or state.rounds >= state.setup.max_rounds
        or not _succeeded(state, write_todos.name)  # The list is left from an earlier turn.
        or _notes(state, "todos") >= TODO_NUDGES
        or state.frame.children.filter(id__in=running_tasks(change).values("id")).exists()
    ):
        return None
    return GoOn("todos", texts.OPEN_TODOS.format(todos=list_todos(todos)))


def _required_tool(change: Change, state: FrameState, entry: Entry) -> Next | None:
    tool = state.setup.agent.required_tool
    # In plan mode the agent is not doing its job yet, and the gate may well deny the tool.
    if not tool or state.session.planning or _succeeded(state, tool):
        return None
    if _notes(state, "required_tool") < REQUIRED_TOOL_REMINDERS:
        return GoOn("required_tool", texts.REQUIRED_TOOL.format(tool=tool))
    message = f"The agent must call {tool} before it finishes. It was reminded, and did not."
    return failed("required_tool_not_called", message, retryable=True)


def _structured_answer(change: Change, state: FrameState, entry: Entry) -> Next | None:
    schema = state.output_schema
    if schema is None:
        return None
    call = _final_call(state, entry)
    try:
        value = answer_in(call.arguments, schema) if call else _json_in(entry.message.text)
        faults = schema.faults(value)
    except ValueError as error:
        faults = f"It is not JSON: {error}."
    if not faults:
        return Ending(Outcome.COMPLETED, dump_json(value), structured_output=value)
    if _wrong_answers(state) >= SCHEMA_RETRIES:
        return _no_valid_answer(faults)
    return GoOn("schema", texts.WRONG_ANSWER.format(faults=faults))


REVIEWS: list[Callable[[Change, FrameState, Entry], Next | None]] = [
    _command_ended,
    _typed_line_ended,
    _refused,
    _truncated,
    _schema_retries_spent,
    _looping,
    _has_results,
    _paused,
    # From here on, the model means to finish.
    _unread_mail,
    _unfinished_tasks,
    _open_todos,
    _required_tool,
    _structured_answer,
]


def _final_call(state: FrameState, entry: Entry) -> Call | None:
    call = entry.calls[0] if state.output_schema and entry.calls else None
    final = call and call.tool == FINAL_ANSWER and call.status == Call.Status.SUCCEEDED
    return call if final else None


def _json_in(text: str) -> Any:
    fenced = _FENCED.fullmatch(text.strip())
    return load_json(fenced[1] if fenced else text)


def _no_valid_answer(faults: str) -> Ending:
    message = f"After {SCHEMA_RETRIES} retries the answer does not match the schema. {faults}"
    return failed("invalid_output", message, retryable=True)


def _wrong_answers(state: FrameState) -> int:
    calls = state.frame.calls.filter(turn=state.turn_id, tool=FINAL_ANSWER)
    rounds = calls.exclude(status=Call.Status.SUCCEEDED).values("message").distinct().count()
    return rounds + _notes(state, "schema")


def _notes(state: FrameState, kind: str) -> int:
    return state.frame.messages.filter(
        turn=state.turn_id, role=Message.Role.NOTE, kind=kind
    ).count()


def _succeeded(state: FrameState, tool: str) -> bool:
    calls = state.frame.calls.filter(turn=state.turn_id, tool=tool)
    return calls.filter(status=Call.Status.SUCCEEDED).exists()


def _longest_streak(state: FrameState, entry: Entry) -> tuple[str, int]:
    """The call of this round that came out the same in the most rounds running."""
    if not entry.calls:
        return "", 0
    reach = 2 * LOOP_LIMIT  # Notes and steering messages stand between the rounds.
    first = max(entry.message.position - reach, 0)
    recent = state.history.entries[-reach:]
    if state.history.summary and first < state.history.summary.covers:
        recent = load_entries(state.frame, first)
    rounds = [e for e in reversed(recent) if e.is_answer and e.message.turn_id == state.turn_id]

    def streak(call: Call) -> int:
        same = [
            any(
                (other.result, other.tool, other.arguments)
                == (call.result, call.tool, call.arguments)
                for other in earlier.calls
            )
            for earlier in rounds[:LOOP_LIMIT]
        ]
        return [*same, False].index(False)

    return max(((call.tool, streak(call)) for call in entry.calls), key=lambda pair: pair[1])
