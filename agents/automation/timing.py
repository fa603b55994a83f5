"""When a schedule runs, as instants and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

RUNS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Timing:
    """Either ``cron`` or ``at``, as ``agents.automation.spelling`` returns them."""

    cron: str
    at: str
    time_zone: str

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def words(self) -> str:
        if self.at:
            return f"Once, on {self.say(self._once)}"
        return f"{CronSim(self.cron, datetime.now(UTC)).explain()} ({self.time_zone})"

    @property
    def on_the_clock(self) -> str:
        """``at`` without an offset, as a browser's field takes it."""
        return self._once.astimezone(self.zone).replace(tzinfo=None).isoformat()

    def next_after(self, moment: datetime) -> datetime | None:
        return next(self._after(moment), None)

    def upcoming(self) -> list[datetime]:
        return list(islice(self._after(datetime.now(UTC)), RUNS_SHOWN))

    def upcoming_in_words(self) -> list[str]:
        return [self.say(moment) for moment in self.upcoming()]

    def say(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local:%A} {local.day} {local:%b %Y at %H:%M %Z}"

    @property
    def _once(self) -> datetime:
        given = datetime.fromisoformat(self.at)
        return given if given.tzinfo else given.replace(tzinfo=self.zone)

    def _after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, since two times of one zone are compared as if its clocks never changed."""
        ticks = [self._once] if self.at else CronSim(self.cron, moment.astimezone(self.zone))
        for tick in ticks:
            # From within a repeated hour, cronsim offers that hour's first pass, which is over.
            if (instant := tick.astimezone(UTC)) > moment:
                yield (moment := instant)
