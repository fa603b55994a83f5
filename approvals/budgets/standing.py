"""How much of each budget is used."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.db.models import Q, Sum
from django.utils import timezone
from typing_extensions import TypedDict

from agents.kernel.gate import Spender
from agents.shapes import show_time
from approvals.budgets.ledger import NOTHING, TEAM, Used, day_of, read_sums, sums_since
from approvals.models import Budget, Period, Spend, TopUp
from signoff.accounts.models import Team
from signoff.db.rows import Statement
from signoff.text import dollars

WARN_FROM = 0.8


class AmountData(TypedDict):
    tokens: int | None
    cost: float | None


class StandingData(TypedDict):
    key: str
    """Names the budget, its account, its period and its limit."""
    name: str
    per: str
    account: str
    used: AmountData
    unpriced: int
    """Model calls whose cost is not known, and so is not in `used`."""
    limit: AmountData
    """With the top-ups."""
    resets_at: str | None
    description: str


@dataclass(frozen=True, slots=True)
class Standing:
    """One budget, for one account, in one period."""

    budget: Budget
    account: str
    # The period's first day. None for a turn.
    since: date | None
    used: Used = NOTHING

    @property
    def period(self) -> str:
        return str(self.since or "")

    @property
    def top_ups(self) -> list[TopUp]:
        given = self.budget.current_top_ups
        return [t for t in given if (t.account, t.period) == (self.account, self.period)]

    @property
    def token_limit(self) -> int | None:
        base = self.budget.tokens
        return None if base is None else base + sum(top_up.tokens for top_up in self.top_ups)

    @property
    def cost_limit(self) -> Decimal | None:
        base = self.budget.cost
        return None if base is None else base + sum(top_up.cost for top_up in self.top_ups)

    @property
    def share(self) -> float:
        """Of whichever limit is nearer. From 1 on, the budget is used up."""
        tokens, cost = self.token_limit, self.cost_limit
        of_cost = float(self.used.cost / cost) if cost else 0
        return max(self.used.tokens / tokens if tokens else 0, of_cost)

    @property
    def resets_at(self) -> datetime | None:
        if self.since is None:
            return None
        days = 1 if self.budget.per == Period.DAY else 31
        following = period_start(self.budget, self.since + timedelta(days))
        return datetime.combine(following or self.since, time(), UTC)

    @property
    def key(self) -> str:
        what = (self.budget.id, self.account, self.period, self.token_limit, self.cost_limit)
        return sha256(" ".join(map(str, what)).encode()).hexdigest()

    @property
    def description(self) -> str:
        kind, _, name = self.account.partition(":")
        who = {TEAM: "The team", "turn": "This turn", "agent": f"The agent {name}"}.get(kind, name)
        amounts = []
        if self.token_limit is not None:
            amounts.append(f"{self.used.tokens:,} of {self.token_limit:,} tokens")
        if self.cost_limit is not None:
            amounts.append(f"{self.used.cost_in_words} of {dollars(self.cost_limit)}")
        when = {Period.DAY.value: " today", Period.MONTH.value: " this month"}
        used = f"{' and '.join(amounts)}{when.get(self.budget.per, '')}"
        return f"{who} has used {used} (budget {self.budget.name})."


def read_budgets(team_id: UUID) -> tuple[Budget, ...]:
    month = str(day_of(timezone.now()).replace(day=1))
    current = TopUp.objects.filter(Q(period="") | Q(period__gte=month))
    budgets = tuple(Budget.objects.filter(team=team_id).order_by("name"))
    top_ups = list(current.filter(team=team_id)) if budgets else []
    for budget in budgets:
        budget.current_top_ups = [top_up for top_up in top_ups if top_up.budget_id == budget.id]
    return budgets


@lru_cache(maxsize=512)
def budgets_of(team_id: UUID, revision: int) -> tuple[Budget, ...]:
    """A change to a budget, and a top-up, raise the team's revision."""
    return read_budgets(team_id)


def period_start(budget: Budget, today: date) -> date | None:
    if budget.per == Period.TURN:
        return None
    return today if budget.per == Period.DAY else today.replace(day=1)


def standings_of(
    spender: Spender,
    budgets: Iterable[Budget],
    now: datetime,
    query: Callable[[Statement], list[tuple[Any, ...]]],
) -> list[Standing]:
    """Of the budgets that bind the spender, in one query."""
    bound = [
        Standing(budget, account, period_start(budget, day_of(now)))
        for budget in budgets
        if (account := _account(budget, spender))
    ]
    if not bound:
        return []
    accounts = [(standing.account, standing.since or date.min) for standing in bound]
    sums = read_sums(query(sums_since(bound[0].budget.team_id, accounts)))
    return [replace(standing, used=used) for standing, used in zip(bound, sums, strict=True)]


def standings(team: Team) -> dict[Budget, list[Standing]]:
    """Each budget's, the fullest first. One for each user lists those who have used anything.

    A budget for each turn has none.
    """
    today = day_of(timezone.now())
    sums = _sums_by_period(team, today)
    found: dict[Budget, list[Standing]] = {}
    for budget in read_budgets(team.id):
        since = period_start(budget, today)
        used = sums[since] if since else {}
        if budget.user == Budget.EACH_USER or since is None:
            accounts = [account for account in used if account.startswith("user:")]
        else:
            accounts = [_fixed_account(budget)]
        own = (Standing(budget, account, since, used.get(account, NOTHING)) for account in accounts)
        found[budget] = sorted(own, key=lambda standing: -standing.share)
    return found


def show_standing(standing: Standing) -> StandingData:
    used, cost_limit = standing.used, standing.cost_limit
    cost = None if used.unpriced and not used.nanodollars else float(used.cost)
    return StandingData(
        key=standing.key,
        name=standing.budget.name,
        per=standing.budget.per,
        account=standing.account,
        used=AmountData(tokens=used.tokens, cost=cost),
        unpriced=used.unpriced,
        limit=AmountData(
            tokens=standing.token_limit, cost=float(cost_limit) if cost_limit else None
        ),
        resets_at=show_time(standing.resets_at),
        description=standing.description,
    )


def _account(budget: Budget, spender: Spender) -> str | None:
    """Where the budget counts the spender's use, if it binds them."""
    if budget.user not in ("", Budget.EACH_USER, spender.username):
        return None
    if budget.agent and budget.agent not in spender.agent_path:
        return None
    if budget.per == Period.TURN:
        return f"turn:{spender.turn_id}" if spender.turn_id else None
    return f"user:{spender.username}" if budget.user else _fixed_account(budget)


def _fixed_account(budget: Budget) -> str:
    if budget.user:
        return f"user:{budget.user}"
    return f"agent:{budget.agent}" if budget.agent else TEAM


def _sums_by_period(team: Team, today: date) -> dict[date, dict[str, Used]]:
    names = team.member_set.values_list("user__username", flat=True)
    agents = team.agent_set.values_list("name", flat=True)
    accounts = [TEAM, *(f"user:{name}" for name in names), *(f"agent:{name}" for name in agents)]
    spends = Spend.objects.filter(team=team, account__in=accounts)
    sums: dict[date, dict[str, Used]] = defaultdict(dict)
    for since in {today, today.replace(day=1)}:
        rows = spends.filter(day__gte=since).values_list("account")
        for account, *figures in rows.annotate(Sum("tokens"), Sum("nanodollars"), Sum("unpriced")):
            sums[since][account] = Used(*map(int, figures))
    return sums
