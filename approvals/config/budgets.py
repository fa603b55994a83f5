"""The ``budgets`` section of the team file."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)

from agents.providers.pricing import is_listed
from approvals.budgets.top_ups import MOST_COST, MOST_TOKENS
from approvals.config import layouts
from approvals.config.people import a_member
from approvals.models import Budget, Period
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, refers_to
from signoff.teamfile.values import Name, one_of, read_count

_MONEY = re.compile(r"(?:us)?\$? ?(\d{1,3}(?:,\d{3})+|\d{0,12})(\.\d{1,6})? ?(?:\$|usd|dollars?)?")


def read_dollars(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = _MONEY.fullmatch(" ".join(value.lower().split()))
    if not match or not any(match.groups()):
        raise Faulty(
            f'{quoted(value)} is not an amount in US dollars. Write it like 20 or "$1,500.50".'
        )
    return Decimal(match[1].replace(",", "") + (match[2] or ""))


def _member_or_each(text: str, info: ValidationInfo) -> str:
    return text if text == Budget.EACH_USER else a_member(text, info)


class BudgetEntry(Entry):
    per: Annotated[str, one_of(Period.values)] = Field(title="Period")
    user: Annotated[str, AfterValidator(_member_or_each)] = Field("", title="Person")
    agent: Annotated[Name, refers_to("agents")] = ""
    tokens: Annotated[int, Field(ge=1, le=MOST_TOKENS), BeforeValidator(read_count)] | None = Field(
        None, description="Such as 500k or 20M."
    )
    cost: (
        Annotated[
            Decimal,
            Field(ge=Decimal("0.000001"), le=MOST_COST, decimal_places=6),
            BeforeValidator(read_dollars),
            PlainSerializer(float),
        ]
        | None
    ) = Field(None, description="In US dollars.")

    @model_validator(mode="after")
    def _limits_one_account(self) -> Self:
        if self.tokens is None and self.cost is None:
            raise Faulty("Give a limit: tokens, cost or both.", path=("tokens",))
        if self.user and self.agent and self.per != Period.TURN:
            raise Faulty(
                "A daily or monthly budget is for a user or for an agent.", path=("agent",)
            )
        return self


class Budgets(Section[BudgetEntry, Budget]):
    key = "budgets"
    noun = "budget"
    layout = layouts.BUDGETS
    spec = BudgetEntry
    table = Budget

    def warn(self, entry: BudgetEntry, scope: Scope) -> Iterator[Fault]:
        for model in scope["models"].rows.values() if entry.cost else ():
            if model.input_price is None and not is_listed(model.base_url, model.model):
                reason = (
                    f"The price of the model {quoted(model.name)} is not known, so this limit "
                    "cannot count it. Give the model its prices."
                )
                yield Fault(("cost",), reason)
