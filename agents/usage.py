"""What turns have used, summed over their frames, tasks and compactions."""

from collections.abc import Iterable
from uuid import UUID

from typing_extensions import TypedDict

from agents import sql


class UsageData(TypedDict):
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float | None
    """US dollars, or null if a model's price is not known."""
    complete: bool
    """False if a provider gave no figures for some request, or a task is still adding to them."""


def no_usage() -> UsageData:
    return UsageData(input_tokens=0, output_tokens=0, cached_tokens=0, cost=0.0, complete=True)


def usage_by_turn(turn_ids: Iterable[UUID]) -> dict[UUID, UsageData]:
    usage = {turn_id: no_usage() for turn_id in turn_ids}
    if not usage:
        return usage
    sums, with_tasks = sql.usage(usage)
    for turn_id, used in sums.items():
        usage[turn_id] = UsageData(
            input_tokens=int(used.input_tokens),
            output_tokens=int(used.output_tokens),
            cached_tokens=int(used.cached_tokens),
            cost=None if used.unpriced or used.cost is None else float(round(used.cost, 10)),
            complete=not used.unreported,
        )
    for turn_id in with_tasks:
        usage[turn_id]["complete"] = False
    return usage
