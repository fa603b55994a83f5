"""What turns have used, summed over their frames, tasks and compactions."""

from collections.abc import Iterable
from typing import TypedDict
from uuid import UUID

from django.db.models import Count, Q, Sum

from agents.models import ModelCall, Task


class UsageData(TypedDict):
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    # US dollars, or None if a model's price is not known.
    cost: float | None
    # False if a provider gave no figures for some request, or a task is still adding to them.
    complete: bool


def no_usage() -> UsageData:
    return UsageData(input_tokens=0, output_tokens=0, cached_tokens=0, cost=0.0, complete=True)


def usage_by_turn(turn_ids: Iterable[UUID]) -> dict[UUID, UsageData]:
    usage = {turn_id: no_usage() for turn_id in turn_ids}
    sums = (
        ModelCall.objects.filter(turn__in=usage, billable=True)
        .values("turn")
        .annotate(
            input=Sum("input_tokens", default=0),
            output=Sum("output_tokens", default=0),
            cached=Sum("cached_tokens", default=0),
            dollars=Sum("cost"),
            unreported=Count("id", filter=Q(input_tokens=None)),
            unpriced=Count("id", filter=Q(cost=None, input_tokens__isnull=False)),
        )
    )
    for row in sums:
        unknown_cost = row["unpriced"] or row["dollars"] is None
        usage[row["turn"]] = UsageData(
            input_tokens=int(row["input"]),
            output_tokens=int(row["output"]),
            cached_tokens=int(row["cached"]),
            cost=None if unknown_cost else float(round(row["dollars"], 10)),
            complete=not row["unreported"],
        )
    running = Task.objects.filter(turn__in=usage, status=Task.Status.RUNNING)
    for turn_id in running.values_list("turn", flat=True):
        usage[turn_id]["complete"] = False
    return usage
