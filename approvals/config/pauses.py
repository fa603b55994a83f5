"""The ``pauses`` section of the team file: the brake."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from agents.config.tools import may_match_a_call
from approvals.config import layouts
from approvals.models import Pause
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry
from signoff.teamfile.values import Line, Name

REASON_CHARACTERS = 500


class PauseEntry(Entry):
    name: Name = Field(
        title="Tool", description="A name, a pattern like crm_*, or * for all agents."
    )
    paused: bool = True
    reason: Annotated[Line, Field(max_length=REASON_CHARACTERS)] = ""


class Pauses(Section[PauseEntry, Pause]):
    key = "pauses"
    noun = "pause"
    prunable = False  # A routine deploy must not release a brake that someone pulled.
    layout = layouts.PAUSES
    spec = PauseEntry
    table = Pause

    def warn(self, entry: PauseEntry, scope: Scope) -> Iterator[Fault]:
        known = scope["tools"].names
        if not may_match_a_call(entry.name, scope):
            yield Fault(("name",), f"{quoted(entry.name)} matches no tool.", entry.name, known)
