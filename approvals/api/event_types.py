"""The events about what waits for a person."""

from typing import Annotated

from agents.api.event_types import Stored, family
from approvals.inbox import shapes


class ApprovalEvent(Stored):
    """Replace the approval.

    Its call awaits approval from `approval.requested`, takes its `arguments` and `asked_arguments`
    on `approval.edited`, and is pending again once approved.
    """

    type: Annotated[str, family("approval")]
    data: shapes.ApprovalData


class QuestionEvent(Stored):
    """Replace the question."""

    type: Annotated[str, family("question")]
    data: shapes.QuestionData


class UnknownEvent(Stored):
    """Replace the report of a call that may or may not have run."""

    type: Annotated[str, family("unknown")]
    data: shapes.UnknownData


class TopUpEvent(Stored):
    """Replace the request to raise a budget."""

    type: Annotated[str, family("top_up")]
    data: shapes.TopUpData


EVENTS = (ApprovalEvent, QuestionEvent, UnknownEvent, TopUpEvent)
