"""Reading what a hook replied, whether it is a function or an address."""

from typing import Literal

from approvals.policy.opinions import Opinion
from signoff.text import clean_text, shorten

REASON_CHARACTERS = 1000


class HookFailed(Exception):
    """The text says why. It quotes nothing of the hook's, so anyone may be shown it."""


def objection(hook: str, verdict: Literal["ask", "deny"], reason: object) -> Opinion:
    if not (isinstance(reason, str) and reason.strip()):
        raise HookFailed("It gave no reason for its verdict.")
    text = clean_text(shorten(reason.strip(), REASON_CHARACTERS))
    return Opinion(hook=hook, verdict=verdict, reason=text)
