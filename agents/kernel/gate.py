"""The seam where a higher layer decides what may run. ``settings.AGENTS_GATE`` implements it.

Every method but ``snapshot`` is called inside the kernel's transaction, with the session locked.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Protocol
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from agents.kernel.change import Change
from agents.models import Call, Frame
from agents.tools.base import Tool
from signoff.accounts.models import Member


@dataclass(frozen=True, slots=True)
class Case:
    """A call with valid arguments, and all that bears on whether it may run."""

    call: Call
    tool: Tool
    frame: Frame
    # The turn's actor, or None if they may no longer act in the team.
    member: Member | None
    team_revision: int
    # The last call to the same tool in this turn that may or may not have run.
    after_unknown: Call | None


@dataclass(frozen=True, slots=True)
class Allow:
    pass


@dataclass(frozen=True, slots=True)
class Ask:
    """The gate has opened a request. It will call ``release_call`` or ``settle_call``."""


@dataclass(frozen=True, slots=True)
class Deny:
    reason: str


Verdict = Allow | Ask | Deny


class Gate(Protocol):
    def judge(self, change: Change, case: Case) -> Verdict:
        """Called when a call is made, and again just before it runs if that is later."""

    def ask_question(self, change: Change, frame: Frame, call: Call) -> None:
        """Put an ``ask_user`` call to the actor. The answer comes through ``settle_call``."""

    def report_unknown(self, change: Change, frame: Frame, call: Call) -> None:
        """Tell a person that a call may or may not have run."""

    def withdraw(self, change: Change, calls: Sequence[Call]) -> None:
        """Close the requests for calls that are being cancelled."""

    def expire(self, change: Change, runner_id: UUID) -> datetime | None:
        """Settle the runner's overdue requests, and return the next deadline."""

    def snapshot(self, turn_ids: Collection[UUID]) -> dict[str, Any]:
        """The turns' requests as programs see them, by kind."""


@cache
def gate() -> Gate:
    implementation: Gate = import_string(settings.AGENTS_GATE)()
    return implementation
