import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.formats.durations import LONGEST_SECONDS, format_duration, parse_duration

SPELLINGS = {
    14_400: ["4h", "4 hours", "PT4H", "pt4h", "4H", " 4\xa0hrs. ", "04:00:00", "240 min", "14400"],
    5400: ["1h30m", "1h 30m", "1.5h", "1,5 hours", "1 hour and 30 minutes", "1 hour, 30 minutes"],
    90: ["90s", "90 seconds", "PT1M30S", "1m30s", "90000ms"],
    604_800: ["7 days", "7d", "1 week", "P7D", "P1W", "P6DT24H"],
}


@pytest.mark.parametrize(
    ("text", "seconds"), [(text, value) for value, texts in SPELLINGS.items() for text in texts]
)
def test_the_usual_spellings_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "not a duration") for text in ("", "soon", "PT", "-4h", "1h30", "4 horus")],
        *[(text, "not a duration") for text in ("1:30", "1,500s", "9" * 5000)],
        *[(text, "vary in length") for text in ("1 month", "P1M", "2y")],
        *[(text, "not between") for text in ("0s", "500ms", "4000 days")],
        ("1.5s", "whole number"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(text)


@given(st.integers(1, LONGEST_SECONDS))
def test_a_formatted_duration_reads_back(seconds):
    assert parse_duration(format_duration(seconds)) == seconds
