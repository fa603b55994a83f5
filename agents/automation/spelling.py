"""Cron lines, times and zones as people type them. A refusal shows a good one."""

import re
import unicodedata
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.conf import settings

from signoff.accounts.profile import checked_time_zone, time_zones
from signoff.errors import Invalid
from signoff.teamfile.faults import Faulty, near_miss, quoted

CRON_EXAMPLE = 'For 09:00 on weekdays, write "0 9 * * MON-FRI".'
ZONE_EXAMPLE = 'Write a region and a city, like "Europe/Oslo" or "America/New_York".'
_LONGEST_LINE = 200
_YEARS = range(2000, 2200)
_SHORTHANDS = {
    "HOURLY": "0 * * * *",
    "DAILY": "0 0 * * *",
    "MIDNIGHT": "0 0 * * *",
    "WEEKLY": "0 0 * * SUN",
    "MONTHLY": "0 0 1 * *",
    "YEARLY": "0 0 1 1 *",
    "ANNUALLY": "0 0 1 1 *",
}
_DAYS = ("SUNDAYS", "MONDAYS", "TUESDAYS", "WEDNESDAYS", "THURSDAYS", "FRIDAYS", "SATURDAYS")
_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE"),
    *("JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_NAMES = {name: name[:3] for name in (*_DAYS, *_MONTHS)}
_NAMES |= {"WEEKDAYS": "MON-FRI", "WEEKENDS": "SAT,SUN"}
_WEEK = [day[:3] for day in _DAYS]
_DAY_RANGE = re.compile(rf"\b({'|'.join(_WEEK)})-({'|'.join(_WEEK)})(?=,|$)")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_QUOTES = "\"'`\u201c\u201d\u2018\u2019"
# By the name that cronsim gives a field.
_RANGES = {
    "minute": "The minute must be from 0 to 59.",
    "hour": "The hour must be from 0 to 23.",
    "day-of-month": "The day of the month must be from 1 to 31, and exist in the month.",
    "month": "The month must be from 1 to 12, or from JAN to DEC.",
    "day-of-week": "The day of the week must be from 0 to 7, or from MON to SUN.",
}


def read_cron(text: str) -> str:
    if not text.strip():
        return ""
    if len(text) > _LONGEST_LINE or len(line := _plain_line(text)) > _LONGEST_LINE:
        raise _bad_line(text, f"It may have at most {_LONGEST_LINE} characters.")
    if len(line.split()) != 5:
        raise _bad_line(text, "It needs five fields: minute, hour, day, month and day of the week.")
    try:
        ticks = CronSim(line, datetime.now(UTC))
    except CronSimError as error:
        raise _bad_line(text, _RANGES.get(str(error).removeprefix("Bad "), f"{error}.")) from None
    if next(ticks, None) is None:
        raise Faulty(f"{quoted(text)} names a day that never comes. {CRON_EXAMPLE}")
    return line


def check_frequency(line: str) -> None:
    limit = settings.LIMITS.schedule_runs_per_hour
    if (runs := len(CronSim(line, datetime.now(UTC)).minutes)) > limit:
        example = "*/15 * * * *" if limit >= 4 else "0 * * * *"
        raise Faulty(
            f"{quoted(line)} runs {runs} times in an hour, and the most is {limit} "
            f'(SIGNOFF_LIMIT_SCHEDULE_RUNS_PER_HOUR). Write a line like "{example}".'
        )


def read_zone(text: str) -> str:
    """A city will do, if only one zone is named for it."""
    try:
        return checked_time_zone(re.sub(r" ?/ ?", "/", " ".join(text[:100].split())))
    except Invalid:
        typed = "_".join(text[:100].lower().split())
    regional = [zone for zone in time_zones() if "/" in zone and not zone.startswith("Etc/")]
    of_city = [zone for zone in regional if zone.lower().endswith(f"/{typed}")]
    if len(of_city) == 1:
        return of_city[0]
    # An offset or an abbreviation is like many names, and means none of them.
    alike = near_miss(typed, regional) if "/" in typed or len(typed) > 5 else None
    guess = of_city[0] if of_city else alike
    advice = f" Did you mean {quoted(guess)}?" if guess else ""
    raise Faulty(f"{quoted(text)} is not a time zone.{advice} {ZONE_EXAMPLE}")


def read_time(text: str, time_zone: str) -> str:
    """Without an offset it is read in the zone. Of a time that comes twice, it is the first."""
    if not (typed := " ".join(_DASHES.sub("-", text[:100]).upper().replace(" AT ", " ").split())):
        return ""
    try:
        moment = datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", typed))
    except ValueError:
        moment = None
    if moment is None or ":" not in typed or moment.year not in _YEARS:
        example = f"{datetime.now(UTC).year + 1}-01-31 09:00"
        raise Faulty(f'{quoted(text)} is not a date with a time. Write it like "{example}".')
    local = moment.replace(tzinfo=(zone := ZoneInfo(time_zone)))
    if not moment.tzinfo and local.astimezone(UTC).astimezone(zone) != local:
        raise Faulty(f"The clocks of {time_zone} skip {quoted(text)}. Choose an hour later.")
    return moment.isoformat(" ", "seconds" if moment.second else "minutes")


def _plain_line(text: str) -> str:
    line = " ".join(_DASHES.sub("-", unicodedata.normalize("NFKC", text)).upper().split())
    line = re.sub(r" ?([,/-]) ?", r"\1", line.strip(_QUOTES).strip()).replace("?", "*")
    line = re.sub(r"[A-Z]{4,}", _abbreviated, _SHORTHANDS.get(line.removeprefix("@"), line))
    return _DAY_RANGE.sub(_without_wrapping, line)


def _abbreviated(word: re.Match[str]) -> str:
    fitting = [short for name, short in _NAMES.items() if name.startswith(word[0])]
    return fitting[0] if len(fitting) == 1 else word[0]


def _without_wrapping(days: re.Match[str]) -> str:
    """Cron's week starts on Sunday, so it would refuse SAT-SUN."""
    first, last = _WEEK.index(days[1]), _WEEK.index(days[2])
    return days[0] if first <= last else ",".join(_WEEK[first:] + _WEEK[: last + 1])


def _bad_line(text: str, cause: str) -> Faulty:
    return Faulty(f"{quoted(text)} is not a cron line. {cause} {CRON_EXAMPLE}")
