"""Counting what models use. Every model call passes here, so the statements are SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Self
from uuid import UUID

from agents.kernel.change import Change
from agents.kernel.gate import Spender
from agents.models import ModelCall
from signoff.db.rows import Statement
from signoff.text import dollars

TEAM = "team"
FIGURES = (
    *("model_calls", "input_tokens", "output_tokens", "cached_tokens", "unreported"),
    *("tokens", "nanodollars", "unpriced"),
)
_NANO = 10**9
_CHARGE = (
    f"INSERT INTO approvals_spend AS s (team_id, day, {', '.join(FIGURES)},"
    " account, agent, model, cache_miss) VALUES {}"
    " ON CONFLICT (team_id, account, day, agent, model, cache_miss) DO UPDATE SET "
) + ", ".join(f"{name} = s.{name} + excluded.{name}" for name in FIGURES)


@dataclass(frozen=True, slots=True)
class Used:
    tokens: int = 0
    nanodollars: int = 0
    # Model calls whose cost is not known, and so is not in that sum.
    unpriced: int = 0

    @classmethod
    def by(cls, call: ModelCall) -> Self:
        if not call.billable:
            return cls()
        cost = round((call.cost or 0) * _NANO)
        return cls(call.counted_tokens, cost, int(call.cost is None))

    @property
    def cost(self) -> Decimal:
        return Decimal(self.nanodollars) / _NANO

    @property
    def cost_in_words(self) -> str:
        if not self.unpriced:
            return dollars(self.cost)
        return f"at least {dollars(self.cost)}" if self.nanodollars else "an unknown amount"

    def __add__(self, other: "Used") -> "Used":
        return Used(
            self.tokens + other.tokens,
            self.nanodollars + other.nanodollars,
            self.unpriced + other.unpriced,
        )


NOTHING = Used()


def day_of(time: datetime) -> date:
    return time.astimezone(UTC).date()


def charge(change: Change, spender: Spender, call: ModelCall) -> None:
    """An agent pays for those that it delegates to. The team's row is locked first."""
    if not call.billable:
        return
    others = [f"agent:{name}" for name in dict.fromkeys(spender.agent_path)]
    if spender.turn_id:
        others.append(f"turn:{spender.turn_id}")
    itemised = [f"user:{spender.username}", spender.agent_path[-1], call.model, call.cache_miss]
    # Written out, since psycopg takes longer over a parameter than the database over a row.
    start = f"('{change.session.team_id.hex}', '{day_of(change.now)}', {_figures(call)}"
    rows = [f"{start}, '{TEAM}', '', '', '')", f"{start}, %s, %s, %s, %s)"]
    rows += [f"{start}, %s, '', '', '')"] * len(others)
    change.at_commit((_CHARGE.format(", ".join(rows)), [*itemised, *others]), first=True)


def _figures(call: ModelCall) -> str:
    """In the order of ``FIGURES``."""
    used = Used.by(call)
    return (
        f"1, {call.input_tokens or 0:d}, {call.output_tokens or 0:d}, {call.cached_tokens or 0:d}, "
        f"{call.input_tokens is None:d}, {used.tokens:d}, {used.nanodollars:d}, {used.unpriced:d}"
    )


def sums_since(team_id: UUID, accounts: Sequence[tuple[str, date]]) -> Statement:
    """A query for what each account has used since its day. ``read_sums`` takes its rows."""
    selects = (
        f"SELECT {place}, SUM(tokens), SUM(nanodollars), SUM(unpriced) FROM approvals_spend"
        f" WHERE team_id = '{team_id.hex}' AND account = %s AND day >= '{since}'"
        for place, (_, since) in enumerate(accounts)
    )
    return " UNION ALL ".join(selects), [account for account, _ in accounts]


def read_sums(rows: Sequence[tuple[int | Decimal | None, ...]]) -> list[Used]:
    return [Used(*(int(figure or 0) for figure in row[1:])) for row in sorted(rows)]
