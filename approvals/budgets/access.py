"""The budgets that a member may see, with how much of each is used."""

from django.utils import timezone

from approvals.budgets.ledger import day_of
from approvals.budgets.standing import Standing, period_start, standings
from approvals.models import Budget
from signoff.accounts.models import Member


def standings_for(member: Member) -> dict[Budget, list[Standing]]:
    """A plain member sees the budgets that bind them, and no other person's use."""
    everything, username = standings(member.team), member.user.username
    if member.oversees:
        return everything
    return {
        budget: _own(budget, found, f"user:{username}") if budget.user else found
        for budget, found in everything.items()
        if budget.user in ("", Budget.EACH_USER, username)
    }


def _own(budget: Budget, found: list[Standing], account: str) -> list[Standing]:
    since = period_start(budget, day_of(timezone.now()))
    untouched = [Standing(budget, account, since)] if since else []
    return [standing for standing in found if standing.account == account] or untouched
