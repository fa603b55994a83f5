from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.shapes import show_time
from approvals.budgets.access import standings_for
from approvals.budgets.standing import AmountData, Standing, StandingData, show_standing
from approvals.config.rules import Rules
from approvals.models import Budget
from approvals.policy import replay
from approvals.policy.replay import replay_rule
from signoff.accounts.scopes import Scope
from signoff.accounts.teams import require_admin
from signoff.api.operations import Page, documented_as, operation
from signoff.api.views import ApiView, each
from signoff.teamfile.entries import name_in
from signoff.teamsettings.api import OneEntry, entry_named


class RaiseData(AmountData):
    at: str | None


class AccountData(StandingData):
    top_ups: list[RaiseData]


class BudgetData(TypedDict):
    name: str
    per: str
    user: str | None
    agent: str | None
    limit: AmountData
    standings: list[AccountData]


class Replay(ApiView):
    scope = Scope.READ

    @operation(
        "replay_rule",
        replay.Replay,
        body=Rules.spec,
        errors={400: "invalid_configuration", 403: "admins_only"},
    )
    def post(self, request: Request, name: str) -> Response:
        """Try a rule on past calls.

        What this rule would have changed. An empty body tries its removal. It is for admins, and
        saves nothing.
        """
        require_admin(self.member)
        data = entry_named(name, self.body) if self.body else None
        return Response(replay_rule(self.member, name_in({"name": name}), data))


@documented_as(Replay)
@csrf_exempt  # ``ApiView`` makes its own check.
def replay_or_entry(request: HttpRequest, name: str) -> HttpResponseBase:
    """A rule's own name may end in "/replay"."""
    if request.method == "POST":
        return Replay.as_view()(request, name=name)
    return OneEntry.as_view()(request, key="rules", name=f"{name}/replay")


class Budgets(ApiView):
    @operation("list_budgets", Page[BudgetData])
    def get(self, request: Request) -> Response:
        """List budgets and how they stand.

        A member gets those that bind them.
        """
        found = standings_for(self.member)
        rows = Budget.objects.filter(id__in=[budget.id for budget in found])
        return self.page(rows, each(lambda budget: _budget_shape(budget, found[budget])))


def _budget_shape(budget: Budget, standings: list[Standing]) -> BudgetData:
    return {
        "name": budget.name,
        "per": budget.per,
        "user": budget.user or None,
        "agent": budget.agent or None,
        "limit": {"tokens": budget.tokens, "cost": float(budget.cost) if budget.cost else None},
        "standings": [_standing_shape(standing) for standing in standings],
    }


def _standing_shape(standing: Standing) -> AccountData:
    top_ups: list[RaiseData] = [
        {"tokens": given.tokens, "cost": float(given.cost), "at": show_time(given.created_at)}
        for given in standing.top_ups
    ]
    return {**show_standing(standing), "top_ups": top_ups}
