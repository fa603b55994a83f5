"""The verdict as it is stored, in ``Call.ruling``. Explanations, replays and the trail read it."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents.kernel.change import Change
from agents.models import Call
from approvals.policy.matching import Finding
from approvals.policy.opinions import Opinion
from approvals.policy.ruling import Ruling


class Authority(TypedDict, total=False):
    """The id of what answers the rules that asked, or is to."""

    approval: str
    grant: str


class Noted(Authority):
    """An optional key is left out while it is empty."""

    effect: str
    basis: str
    rules: list[str]
    # These three can quote a person, and so go when that person's data is deleted.
    findings: NotRequired[list[Finding]]
    gap: NotRequired[str]
    hooks: NotRequired[list[Opinion]]
    # How the session stood, so that other rules can be replayed over the call.
    profile: NotRequired[str]
    planning: NotRequired[bool]
    untrusted: NotRequired[list[str]]
    # An earlier verdict had an authority and this one has none. The call keeps its receipt.
    asked: NotRequired[bool]


def note_ruling(change: Change, call: Call, ruling: Ruling, authority: Authority) -> None:
    noted = Noted(
        effect=ruling.effect.value,
        basis=ruling.basis.value,
        rules=ruling.names,
        findings=list(ruling.findings),
    )
    optional: dict[str, Any] = {
        **authority,
        "gap": ruling.gap,
        "hooks": list(ruling.opinions),
        "profile": change.session.profile,
        "planning": change.session.planning,
        "untrusted": change.session.untrusted,
        "asked": not authority and was_asked_about(call),
    }
    change.update(call, ruling={**noted, **{key: v for key, v in optional.items() if v}})


def was_asked_about(call: Call) -> bool:
    """Now or at an earlier verdict. A grant is an answer that was given in advance."""
    return not {"approval", "grant", "asked"}.isdisjoint(call.ruling or ())
