"""What hooks said about a call, in the form that is stored and shown."""

from typing import Literal

from typing_extensions import TypedDict

from signoff.text import clean_text, shorten

REASON_CHARACTERS = 1000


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


class HookFailed(Exception):
    """The text says why. It quotes nothing of the hook's, so anyone may be shown it."""


def objection(hook: str, verdict: Literal["ask", "deny"], reason: object) -> Opinion:
    if not (isinstance(reason, str) and reason.strip()):
        raise HookFailed("It gave no reason for its verdict.")
    text = clean_text(shorten(reason.strip(), REASON_CHARACTERS))
    return Opinion(hook=hook, verdict=verdict, reason=text)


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
