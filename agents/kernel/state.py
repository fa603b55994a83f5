"""What a runner keeps in memory about one frame during one turn.

It is only a cache of the rows. Every change raises the session's version, so one comparison at
the start of a transaction tells whether anything must be read again.
"""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any
from uuid import UUID

from agents import sql
from agents.context.history import History
from agents.goals.prompting import brief
from agents.goals.verdicts import VERDICT
from agents.json_schemas import Schema
from agents.kernel.builtins.answers import final_answer_tool, is_object
from agents.kernel.builtins.reading import read_result
from agents.kernel.change import Change
from agents.kernel.gate import Spender
from agents.kernel.handover import caller_tools
from agents.kernel.setup import Setup, load_setup
from agents.kernel.speakers import find_speakers
from agents.kernel.window import Window
from agents.mcp.readiness import Outage
from agents.models import Call, Frame, Message, ModelCall, Session, Turn
from agents.planning.tools import plan_tools
from agents.tools.base import OutsideTool, Tool


class FrameState:
    session: Session
    frame: Frame
    turn: Turn
    setup: Setup

    def __init__(self, frame_id: UUID, turn_id: UUID, history: History) -> None:
        self.frame_id = frame_id
        self.turn_id = turn_id
        self.history = history
        self.window = Window()
        self.rounds = 0
        self.has_mail = False
        # This turn's calls that may or may not have run, in any frame.
        self.unknown_calls: list[Call] = []
        # The tool as the gate judged it, for each call that is marked running and not yet begun.
        self.cleared: dict[UUID, OutsideTool] = {}
        # What the last transaction found missing, and could not fetch under its lock. These run
        # side by side, may be dropped or repeated, and leave what they learn in the fields below.
        self.awaited: list[Callable[[], Awaitable[None]]] = []
        # What the gate was told about each call. The next transaction stores it.
        self.advice: dict[UUID, dict[str, Any]] = {}
        # None until the agent's MCP servers have been asked for their tools.
        self.outages: list[Outage] | None = None
        # Set when the process is stopping: finish what runs, and start nothing.
        self.draining = False
        self._current = False
        self._counted = False

    @property
    def is_current(self) -> bool:
        """False once the frame has ended, or has moved on to another turn."""
        return self.frame.turn_id == self.turn_id and self.frame.status != Frame.Status.ENDED

    @property
    def is_running(self) -> bool:
        return self.is_current and self.frame.status == Frame.Status.RUNNING

    @property
    def running_calls(self) -> list[Call]:
        """The calls that this process has to run."""
        calls = self.history.open_calls
        return [call for call in calls if call.status == Call.Status.RUNNING and not call.deferred]

    @property
    def spender(self) -> Spender:
        between_turns = self.is_current and not self.is_running
        turn_id = None if between_turns else self.turn_id
        return Spender(self.setup.actor.username, self.frame.agent_path, turn_id)

    @cached_property
    def output_schema(self) -> Schema | None:
        if self.frame.checks_goal:
            return Schema(VERDICT)
        source = self.turn.output_schema if self.frame.is_root else None
        return None if source is None else Schema(source)

    @property
    def answers_natively(self) -> bool:
        """Any of the fallbacks may be the one that answers, so all need a schema mode."""
        schema = self.output_schema
        native = all(endpoint.native_schema for endpoint in self.setup.endpoints)
        return schema is not None and is_object(schema) and native

    @property
    def tools(self) -> dict[str, Tool]:
        tools = {**self.setup.tools, **self._caller_tools, read_result.name: read_result}
        tools |= plan_tools(self.session, self.frame)
        if self.output_schema and not self.answers_natively:
            tools[self._final_answer.name] = self._final_answer
        return tools

    @cached_property
    def _caller_tools(self) -> dict[str, Tool]:
        return caller_tools(self.turn, self.frame)

    @cached_property
    def _final_answer(self) -> Tool:
        assert self.output_schema is not None
        return final_answer_tool(self.output_schema)

    def refresh(self, change: Change) -> None:
        if change.is_retry:
            self._forget()
        if not self._current or self.session.version != change.session.version:
            self._read_rows()
        self.session = change.session
        model = self.session.model if self.frame.is_root or self.frame.checks_goal else ""
        setup = load_setup(
            self.frame.agent_id, self.turn.actor_id, change.locked.team_revision, model
        )
        self.setup = brief(change, self.frame, self.turn, setup)
        self.turn.actor = self.setup.actor
        change.keep(self.frame, self.turn, self.setup.actor)

    def mark_current(self) -> None:
        """The change has made its writes through the rows held here, unless it ended the frame."""
        self._current = self.is_running

    def _forget(self) -> None:
        """A transaction failed, and the rows in memory may show what it did not commit."""
        self.history = History()
        self.window.forget()
        self._current = False
        self._counted = False

    def _read_rows(self) -> None:
        self.frame, self.turn = sql.get(Frame, self.frame_id), sql.get(Turn, self.turn_id)
        if self.frame.turn_id == self.turn_id:
            self.frame.turn = self.turn
        self.history.catch_up(self.frame)
        self.has_mail = self.frame.is_root and bool(sql.unread_mail(self.turn))
        self.unknown_calls = sql.unknown_calls(self.turn)
        if not self._counted:
            self._count_rounds()
            self.history.speakers = find_speakers(self.frame, self.turn, self.history)

    def _count_rounds(self) -> None:
        answers = [e.message for e in self.history.entries if e.is_answer and not e.is_typed_call]
        last = answers[-1] if answers else None
        if self.history.summary:  # It may cover rounds of this turn, or every round.
            stored = self.frame.messages.filter(role=Message.Role.ASSISTANT)
            self.rounds = stored.filter(turn=self.turn_id).count()
            covered = stored.filter(position__lt=self.history.summary.covers, rewound=False)
            last = last or covered.order_by("position").last()
        else:
            self.rounds = sum(answer.turn_id == self.turn_id for answer in answers)
        self.window.last_call = sql.find(ModelCall, last.id) if last else None
        self._counted = True
