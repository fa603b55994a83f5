"""The seam where a higher layer decides what may run. ``settings.AGENTS_GATE`` implements it.

A method that is given a change is called inside the kernel's transaction, with the session locked.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Protocol
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from agents.kernel.change import Change
from agents.models import Call, Frame, ModelCall, Session
from agents.tools.base import Clearance, Tool
from signoff.accounts.models import Member


@dataclass(frozen=True, slots=True)
class Case:
    """A call with valid arguments, and all that bears on whether it may run."""

    call: Call
    tool: Tool
    frame: Frame
    # The turn's actor, or None if they may no longer act in the team.
    member: Member | None
    groups: frozenset[str]
    # The last call to the same tool in this turn that may or may not have run.
    after_unknown: Call | None


@dataclass(frozen=True, slots=True)
class Spender:
    """On whose account a model is asked."""

    username: str
    agent_path: Sequence[str]
    # None for a title, and for a compaction between turns.
    turn_id: UUID | None


@dataclass(frozen=True, slots=True)
class Allow:
    pass


@dataclass(frozen=True, slots=True)
class Ask:
    """The gate has opened a request. It will call ``release_call`` or ``settle_call``."""


@dataclass(frozen=True, slots=True)
class Deny:
    reason: str


@dataclass(frozen=True, slots=True)
class Fail:
    """The call's preview showed that it cannot work, so nobody was asked."""

    reason: str


@dataclass(frozen=True, slots=True)
class Hold:
    """Not now. The gate is asked again when the team's configuration changes, or at ``until``."""

    code: str
    message: str
    until: datetime | None = None


Verdict = Allow | Ask | Deny | Fail | Hold
Consultation = Callable[[], Awaitable[dict[str, Any]]]


class Gate(Protocol):
    def consult(self, change: Change, case: Case) -> Consultation | None:
        """What it has to hear from outside before it can judge the call, if anything.

        That is awaited after the commit, and the result is stored as the call's ``advice``.
        """

    def judge(self, change: Change, case: Case) -> Verdict:
        """Called when a call is made, and again just before it runs if that is later."""

    def clearance(self, change: Change, case: Case) -> Callable[[str], Clearance]:
        """What the call may reveal. The function makes no query, and is used on other threads."""

    def clearance_in(self, session: Session, member: Member) -> Callable[[str], Clearance]:
        """What would happen if the session's agent read a path, in a turn of that member's."""

    def admit(self, change: Change, frame: Frame, spender: Spender) -> Allow | Deny | Hold:
        """Called before each round's model call. ``Deny`` ends the frame."""

    def objection(self, change: Change, spender: Spender) -> str:
        """Why no model may be asked now, if there is a reason. Unlike ``admit``, it asks nobody."""

    def charge(self, change: Change, spender: Spender, call: ModelCall) -> None:
        """Count what a model call used."""

    def ask_question(self, change: Change, frame: Frame, call: Call) -> None:
        """Put an ``ask_user`` call to the actor. The answer comes through ``settle_call``."""

    def ask_during_call(
        self, change: Change, frame: Frame, call: Call, question: dict[str, Any], seconds: int
    ) -> UUID:
        """Put a running tool's question to the actor. Settling it only wakes the runner."""

    def answer_to(self, question_id: UUID) -> tuple[bool, str | None]:
        """Whether such a question is settled, and its answer if it got one."""

    def report_unknown(self, change: Change, frame: Frame, call: Call) -> None:
        """Tell a person that a call may or may not have run."""

    def answer_unknown(self, change: Change, call: Call, *, succeeded: bool) -> None:
        """Its caller has said how it went, so nobody need check on it any more."""

    def withdraw(self, change: Change, frame: Frame, call: Call | None = None) -> None:
        """Close the requests that a frame, or one of its calls, waits for. It is ending."""

    def heed_plan_mode(self, change: Change) -> None:
        """The mode has been turned on or off. End the waiting calls that can no longer run."""

    def forget(self, change: Change) -> list[UUID]:
        """The session is being deleted. Return its calls whose outcome nobody has checked yet."""

    def meet_deadlines(self, change: Change, runner_id: UUID) -> datetime | None:
        """Remind, escalate and expire the runner's requests, and return the next time to do so."""

    def profiles(self, team_id: UUID) -> dict[str, str]:
        """The profiles that a session can be put under, each with its description."""

    def snapshot(self, turn_ids: Collection[UUID]) -> dict[str, Any]:
        """The turns' requests as programs see them, by kind."""


@cache
def gate() -> Gate:
    implementation: Gate = import_string(settings.AGENTS_GATE)()
    return implementation
