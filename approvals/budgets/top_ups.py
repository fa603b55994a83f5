"""Raising a budget for the rest of its period."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from agents.kernel.change import Change
from agents.kernel.gate import Spender
from approvals.budgets.standing import AmountData, Standing, read_budgets, standings_of
from approvals.models import Request, TopUp
from signoff.accounts.models import Team
from signoff.accounts.teams import lock_team
from signoff.db.rows import run
from signoff.errors import Invalid
from signoff.text import dollars

MOST_TOKENS = 10**12
MOST_COST = Decimal(10_000_000)
_SUGGESTED_SHARE = Decimal("0.5")


@dataclass(frozen=True, slots=True)
class Amount:
    """None takes the suggestion."""

    tokens: int | None = None
    cost: Decimal | None = None


def suggested_top_up(standing: Standing) -> AmountData:
    """For each limit that is reached: what was overspent, and half of the budget again."""
    budget, used = standing.budget, standing.used
    tokens = cost = None
    if budget.tokens and (over := used.tokens - (standing.token_limit or 0)) >= 0:
        tokens = over + int((budget.tokens * _SUGGESTED_SHARE).to_integral(ROUND_UP))
    if budget.cost and (owed := used.cost - (standing.cost_limit or 0)) >= 0:
        cost = float((owed + budget.cost * _SUGGESTED_SHARE).quantize(Decimal("0.01"), ROUND_UP))
    return AmountData(tokens=tokens, cost=cost)


def top_up(change: Change, request: Request, amount: Amount) -> AmountData | None:
    """Return what was added: nothing, if the limit has moved since the request was made.

    Many turns may wait for one budget. Approving two of their requests must not raise it twice.
    """
    lock_team(Team(id=request.team_id))
    spender = Spender(request.requester.username, request.agent_path, request.turn_id)
    budgets = read_budgets(request.team_id)
    standings = standings_of(spender, budgets, change.now, run)
    standing = next((s for s in standings if s.key == request.budget["key"]), None)
    if standing is None:
        return None
    suggested = suggested_top_up(standing)
    tokens = (suggested["tokens"] or 0) if amount.tokens is None else amount.tokens
    cost = Decimal(str(suggested["cost"] or 0)) if amount.cost is None else amount.cost
    _check(standing, tokens, cost)
    TopUp.objects.create(
        team_id=request.team_id,
        budget=standing.budget,
        account=standing.account,
        period=standing.period,
        tokens=tokens,
        cost=cost,
    )
    return AmountData(tokens=tokens or None, cost=float(cost) or None)


def _check(standing: Standing, tokens: int, cost: Decimal) -> None:
    used, name = standing.used, standing.budget.name
    if standing.token_limit is None:
        if tokens:
            raise _invalid("tokens", f"The budget {name} does not limit tokens.")
    elif tokens <= (over := used.tokens - standing.token_limit):
        raise _invalid("tokens", f"{over:,} are overspent already. Add more than that.")
    if standing.cost_limit is None:
        if cost:
            raise _invalid("cost", f"The budget {name} does not limit cost.")
    elif cost <= (owed := used.cost - standing.cost_limit):
        raise _invalid("cost", f"{dollars(owed)} is overspent already. Add more than that.")


def _invalid(field: str, reason: str) -> Invalid:
    return Invalid("invalid_field", f"{field}: {reason}", field=field)
