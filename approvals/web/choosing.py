"""One decision on the cards that were ticked in the inbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from approvals.access import visible_requests
from approvals.bulk import MOST_AT_ONCE, cast_votes
from approvals.models import Request, Vote
from approvals.web.cards import Card, cards_of
from signoff.accounts.models import Member
from signoff.errors import Invalid, Problem
from signoff.ids import parse_id

_OWN_LOOK = "It was edited, or is too long to show in a list. Read it on its own page."


@dataclass(frozen=True, slots=True)
class Tally:
    decision: Vote.Decision
    # Where the vote was cast, and how many of those wait for more votes.
    cast: int
    pending: int
    # The card, if the member may see one, and the reason.
    refused: list[tuple[Card | None, str]]


def decide_chosen(
    member: Member, ticked: Sequence[str], decision: Vote.Decision, note: str
) -> Tally:
    """Each of ``ticked`` is an id, a space, and the digest that its card showed."""
    if not 0 < len(ticked) <= MOST_AT_ONCE:
        raise Invalid("invalid_field", f"Choose from 1 to {MOST_AT_ONCE} approvals.")
    digests = dict(map(_read_tick, ticked))
    approvals = visible_requests(member).filter(kind=Request.Kind.APPROVAL, id__in=digests)
    cards = {card.request.id: card for card in cards_of(member, approvals)}
    reasons = {
        key: _OWN_LOOK
        for key, card in cards.items()
        if decision == Vote.Decision.APPROVE and card.may_settle and card.needs_own_look
    }
    chosen = {key: (str(key), digest) for key, digest in digests.items() if key not in reasons}
    outcomes = cast_votes(member, list(chosen.values()), decision, note) if chosen else []
    for key, outcome in zip(chosen, outcomes, strict=True):
        if isinstance(outcome, Problem):
            reasons[key] = outcome.detail.removeprefix(f"{outcome.field}: ")
    voted = [outcome for outcome in outcomes if isinstance(outcome, Request)]
    refused = [(cards.get(key), reasons[key]) for key in digests if key in reasons]
    return Tally(decision, len(voted), sum(approval.is_pending for approval in voted), refused)


def _read_tick(value: str) -> tuple[UUID, str]:
    request_id, _, digest = value.partition(" ")
    return parse_id(request_id, "approval"), digest
