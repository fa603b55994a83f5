"""A request as one member sees it, in the chat and in the inbox."""

from dataclasses import dataclass

from django.db.models import QuerySet

from agents.access import sessions_of
from approvals.access import group_names, may_settle
from approvals.models import Request, Requirement, Vote
from approvals.shapes import in_full
from signoff.accounts.models import Member


@dataclass(frozen=True, slots=True)
class Card:
    request: Request
    may_settle: bool
    has_voted: bool
    # None unless the member may open the session.
    session_title: str | None

    @property
    def progress(self) -> list[tuple[Requirement, int]]:
        """Each requirement, with the approvals that it has."""
        return [(r, self.request.approvals_for(r)) for r in self.request.requirements.all()]

    @property
    def earlier_votes(self) -> list[Vote]:
        """The votes that did not settle it. The one that did is the card's outcome."""
        votes = self.request.standing_votes
        return [vote for vote in votes if vote.user_id != self.request.settled_by_id]

    @property
    def still_needs(self) -> str:
        unmet = (needed for needed, approvals in self.progress if approvals < needed.count)
        return ", and ".join(needed.description for needed in unmet)


def cards_of(member: Member, visible: QuerySet[Request]) -> list[Card]:
    """The queries are the same for any number of requests."""
    requests = list(in_full(visible).defer("call__result"))
    if not requests:
        return []
    groups = group_names(member)
    sessions = sessions_of(member).filter(id__in={request.session_id for request in requests})
    titles = dict(sessions.values_list("id", "title"))

    def card(request: Request) -> Card:
        has_voted = request.has_vote_by(member.user_id)
        settles = may_settle(member, groups, request)
        return Card(request, settles, has_voted, titles.get(request.session_id))

    return [card(request) for request in requests]
