"""One decision on the approvals that were ticked in the inbox, after a review of them all."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from approvals.actions.votes import MOST_AT_ONCE, cast_votes
from approvals.inbox.access import visible_requests
from approvals.models import Request, Vote
from approvals.web.cards import Card, rows_of
from signoff.accounts.models import Member
from signoff.errors import Invalid, Problem
from signoff.ids import parse_id

_A_PLAN = "A plan is approved on its own. Open it, and read it there."
_OWN_LOOK = "It was edited, or is too long to show with others. Open it, and read it there."


@dataclass(frozen=True, slots=True)
class Tally:
    decision: Vote.Decision
    # Where the vote was cast, and how many of those wait for more votes.
    cast: int
    pending: int
    # The card, if the member may see one, and the reason.
    refused: list[tuple[Card | None, str]]


@dataclass(frozen=True, slots=True)
class Review:
    cards: list[Card]
    # How many of those that were ticked have changed since, and cannot be decided with the others.
    left_out: int


def review_chosen(member: Member, ticked: Sequence[str]) -> Review:
    """A row shows only the gist, so a tick is an id alone. The digests come from this review."""
    _check_count(ticked)
    ids = {parse_id(request_id, "approval") for request_id in ticked}
    cards = [card for card in _approvals(member, ids) if card.may_be_chosen]
    return Review(cards, len(ids) - len(cards))


def decide_chosen(
    member: Member, ticked: Sequence[str], decision: Vote.Decision, note: str
) -> Tally:
    """Each of ``ticked`` is an id, a space, and the digest that the review showed."""
    _check_count(ticked)
    digests = dict(map(_read_tick, ticked))
    cards = {card.request.id: card for card in _approvals(member, digests)}
    reasons = {
        key: _A_PLAN if card.request.is_plan else _OWN_LOOK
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


def _check_count(ticked: Sequence[str]) -> None:
    if not 0 < len(ticked) <= MOST_AT_ONCE:
        raise Invalid("invalid_field", f"Choose from 1 to {MOST_AT_ONCE} approvals.")


def _approvals(member: Member, ids: Collection[UUID]) -> list[Card]:
    approvals = visible_requests(member).filter(kind=Request.Kind.APPROVAL, id__in=ids)
    return rows_of(member, approvals.order_by("id"))


def _read_tick(value: str) -> tuple[UUID, str]:
    request_id, _, digest = value.partition(" ")
    return parse_id(request_id, "approval"), digest
