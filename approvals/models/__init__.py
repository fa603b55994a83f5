from approvals.models.budgets import Budget, BudgetWarning, Period, Spend, TopUp
from approvals.models.grants import Grant
from approvals.models.requests import Audience, Request, Requirement, Terms, Vote
from approvals.models.rules import Effect, Pause, Profile, Rule
from approvals.models.waits import Wait

__all__ = [
    "Audience",
    "Budget",
    "BudgetWarning",
    "Effect",
    "Grant",
    "Pause",
    "Period",
    "Profile",
    "Request",
    "Requirement",
    "Rule",
    "Spend",
    "Terms",
    "TopUp",
    "Vote",
    "Wait",
]
