"""Cron lines, times and zones: what is taken, what is refused, and when they run."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.automation.terms import When, checked
from agents.automation.timing import Timing
from signoff.teamfile.faults import Refused


@pytest.mark.parametrize(
    ("field", "typed", "read"),
    [
        ("cron", "  0   9\t* *  1-5 \n", "0 9 * * 1-5"),
        ("cron", " @Daily", "0 0 * * *"),
        ("cron", "hourly", "0 * * * *"),
        ("cron", "0 9 * * monday \u2013 Friday", "0 9 * * MON-FRI"),
        ("cron", "\u201c0, 30 9 ? sept tues, thurs\u201d", "0,30 9 * SEP TUE,THU"),
        ("cron", "0 9 * * weekdays", "0 9 * * MON-FRI"),
        ("cron", "0 9 * * fri-mon", "0 9 * * FRI,SAT,SUN,MON"),
        ("cron", "0\u00a018 l * *", "0 18 L * *"),
        ("time_zone", " europe / OSLO ", "Europe/Oslo"),
        ("time_zone", "new york", "America/New_York"),
        ("time_zone", "utc", "UTC"),
        ("at", "2040-01-31T09:00", "2040-01-31 09:00"),
        ("at", " 2040-01-31 at 9:05 ", "2040-01-31 09:05"),
        ("at", "2040-01-31t09:00:30.5z", "2040-01-31 09:00:30+00:00"),
    ],
)
def test_what_people_type_is_understood(field, typed, read):
    data = ({} if field == "at" else {"cron": "@daily"}) | {field: typed}
    assert getattr(checked(When, data), field) == read


@pytest.mark.parametrize(
    ("data", "field", "says"),
    [
        ({"cron": "every morning"}, "cron", 'five fields.*write "0 9'),
        ({"cron": "0 0 9 * * *"}, "cron", "five fields"),
        ({"cron": "@reboot"}, "cron", 'write "0 9'),
        ({"cron": "0 24 * * *"}, "cron", 'hour must be from 0 to 23.*write "0 9'),
        ({"cron": "0 9 30 feb *"}, "cron", "exist in the month"),
        ({"cron": "0 9 */20 * MON#5"}, "cron", "never comes"),
        ({"cron": "* 9 * * *"}, "cron", r'60 times in an hour, and the most is 12.*"\*/15'),
        ({"cron": "1," * 500}, "cron", "at most 200"),
        ({}, "cron", "Give a cron line"),
        ({"cron": "@daily", "at": "2040-01-01 09:00"}, "at", "not both"),
        ({"cron": "@daily", "time_zone": "Europe/Olso"}, "time_zone", 'mean "Europe/Oslo"'),
        ({"cron": "@daily", "time_zone": "UTC+2"}, "time_zone", 'zone. Write.*"Europe/Oslo"'),
        ({"cron": "@daily", "time_zone": "../etc/x"}, "time_zone", "not a time zone"),
        ({"at": "tomorrow"}, "at", r'like "\d{4}-01-31 09:00"'),
        ({"at": "2040-01-31"}, "at", "a date with a time"),
        ({"at": "9999-12-31 23:59-12:00"}, "at", "a date with a time"),
        ({"at": "2030-03-31 02:30", "time_zone": "oslo"}, "at", "clocks of Europe/Oslo skip"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(data, field, says):
    with pytest.raises(Refused, match=says) as refusal:
        checked(When, data)
    assert refusal.value.field == field


FIELD = st.lists(st.sampled_from([*"*,-/#LW0137", "31", "MON", "SUN", "FEB", "\u0663"]), max_size=4)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 4), FIELD.map("".join))
def test_a_line_is_refused_or_can_be_said_and_read_again(place, field):
    fields = ["0", "9", "*", "*", "*"]
    fields[place] = field
    try:
        when = checked(When, {"cron": " ".join(fields)})
    except Refused:
        return
    assert when.timing.words
    assert len(when.timing.upcoming()) == 5
    assert checked(When, {"cron": when.cron}) == when


def ticks(cron, zone, start, hours):
    """As the chore finds them when it asks anew every ten minutes, on the local clock."""
    timing, first = Timing(cron, "", zone), datetime.fromisoformat(start).replace(tzinfo=UTC)
    moments = [first + timedelta(minutes=10 * step, seconds=1) for step in range(hours * 6)]
    found = [timing.next_after(moment) for moment in moments]
    assert all(tick > moment for tick, moment in zip(found, moments, strict=True))
    within = sorted({tick for tick in found if tick <= moments[-1]})
    return [f"{tick.astimezone(ZoneInfo(zone)):%d %H:%M%z}" for tick in within]


@pytest.mark.parametrize(
    ("cron", "zone", "start", "hours", "expected"),
    [
        ("0 9 * * *", "Europe/Oslo", "2030-03-30", 48, ["30 09:00+0100", "31 09:00+0200"]),
        ("0 9 * * *", "Europe/Oslo", "2030-10-26", 48, ["26 09:00+0200", "27 09:00+0100"]),
        # A time that is skipped runs as the clocks jump, once.
        ("0,30 2,3 * * *", "Europe/Oslo", "2030-03-31", 6, ["31 03:00+0200", "31 03:30+0200"]),
        ("0 0 * * *", "America/Santiago", "2030-09-07", 36, ["07 00:00-0400", "08 01:00-0300"]),
        ("15 2 * * *", "Australia/Lord_Howe", "2030-10-05", 24, ["06 02:30+1100"]),
        # A time that comes twice runs once, but an hourly line runs in every real hour.
        ("30 2 * * *", "Europe/Oslo", "2030-10-27", 26, ["27 02:30+0200", "28 02:30+0100"]),
        ("30 * * * *", "Europe/Oslo", "2030-10-27", 2, ["27 02:30+0200", "27 02:30+0100"]),
        ("30 * * * *", "Europe/Oslo", "2030-03-31", 2, ["31 01:30+0100", "31 03:30+0200"]),
    ],
)
def test_runs_are_right_when_the_clocks_change(cron, zone, start, hours, expected):
    assert ticks(cron, zone, start, hours) == expected
