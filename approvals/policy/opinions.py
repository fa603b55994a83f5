"""What hooks said about a call, in the form that is stored and shown."""

from typing import Literal

from typing_extensions import TypedDict


class Opinion(TypedDict):
    hook: str
    verdict: Literal["pass", "ask", "deny", "failed"]
    """A hook that failed denies the call too."""
    reason: str


class Demand(TypedDict):
    hook: str
    reason: str
    before_edit: bool
    """It was about earlier arguments. The hook is asked again before the call runs."""


def answers(shown: list[Demand], demands: list[Demand]) -> bool:
    """Whether approvers who were ``shown`` those have answered these.

    A hook may word the same demand anew each time, so its reason counts only across an edit.
    """
    return all(
        any(
            seen["hook"] == demand["hook"]
            and (not seen["before_edit"] or seen["reason"] == demand["reason"])
            for seen in shown
        )
        for demand in demands
    )
