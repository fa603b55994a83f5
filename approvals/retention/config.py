"""The ``retention`` section of the team file."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from approvals.retention.models import Period
from approvals.retention.periods import check_length, reach_of
from signoff.teamfile.faults import Fault
from signoff.teamfile.layout import Layout, Look, Part
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry
from signoff.teamfile.values import Duration, one_of


class PeriodEntry(Entry):
    name: Annotated[str, one_of(Period.Name.values)] = Field(title="What")
    keep_for: Duration = Field(description='Such as "90 days".')


class Retention(Section[PeriodEntry, Period]):
    key = "retention"
    noun = "period"
    spec = PeriodEntry
    table = Period
    layout = Layout(
        blurb="How long idle sessions and the contents of audit entries are kept.",
        icon="trash",
        heading="Records",
        order=9,
        empty="Sessions and audit entries are kept for ever until you set a period.",
        removal="From then on these are kept for ever. What has been deleted does not come back.",
        parts=(Part("Period", ("name", "keep_for")),),
        looks={
            "name": Look(
                half=True, labels={name: str(label) for name, label in Period.Name.choices}
            ),
            "keep_for": Look(half=True),
        },
    )

    def check(self, entry: PeriodEntry, row: Period, scope: Scope) -> Iterator[Fault]:
        if fault := check_length(entry.name, entry.keep_for):
            yield Fault(("keep_for",), fault)

    def warn(self, entry: PeriodEntry, scope: Scope) -> Iterator[Fault]:
        reach = reach_of(scope.team, entry.name, entry.keep_for)
        what = "sessions" if entry.name == Period.Name.SESSIONS else "audit entries' contents"
        if reach["now"]:
            yield Fault(
                ("keep_for",), f"This deletes {reach['now']:,} of {reach['total']:,} {what}."
            )
