"""Lengths of time as people write them: "4h", "4 hours", "1h30m", "PT4H" or "04:00:00"."""

import re
from decimal import Decimal

from signoff.text import shorten

MINUTE, HOUR, DAY = 60, 3600, 86_400
LONGEST_SECONDS = 3650 * DAY

_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), Decimal("0.001")),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Decimal(1)),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), Decimal(MINUTE)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), Decimal(HOUR)),
    **dict.fromkeys(("d", "day", "days"), Decimal(DAY)),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), Decimal(7 * DAY)),
}
# A comma is a decimal mark only where it cannot separate thousands.
_NUMBER = r"(\d+(?:\.\d+|,\d\d?(?!\d))?|\.\d+)"
_TERM = re.compile(rf"{_NUMBER} ?([a-z]+)\.?,? ?(?:and )?")
_TERMS = re.compile(rf"(?:{_TERM.pattern})++")
_ISO = re.compile(
    rf"p(?:{_NUMBER}w)?(?:{_NUMBER}d)?(?:t(?:{_NUMBER}h)?(?:{_NUMBER}m)?(?:{_NUMBER}s)?)?"
)
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
_CALENDAR = re.compile(r"^p[^t]*[ym]|\d ?(?:mo|y)")


def parse_duration(text: str) -> int:
    """Whole seconds, which is also what a bare number means. A ``ValueError`` says what to do."""
    shown = f'"{shorten(text, 40)}"'
    spelling = " ".join(text.lower().split())
    if _CALENDAR.search(spelling):
        raise ValueError(f'Months and years vary in length. Write {shown} in days, like "30 days".')
    terms = _terms(spelling) if len(spelling) <= 100 else []
    if not terms or any(unit not in _UNITS for _, unit in terms):
        raise ValueError(f'{shown} is not a duration. Write it like "90s", "1h30m" or "7 days".')
    seconds = sum(Decimal(number.replace(",", ".")) * _UNITS[unit] for number, unit in terms)
    if not 1 <= seconds <= LONGEST_SECONDS:
        raise ValueError(f"{shown} is not between a second and {LONGEST_SECONDS // DAY} days.")
    if seconds != int(seconds):
        raise ValueError(f"{shown} is not a whole number of seconds.")
    return int(seconds)


def format_duration(seconds: int) -> str:
    """A short spelling that ``parse_duration`` reads back, such as "1h30m"."""
    text = ""
    for unit, length in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)):
        count, seconds = divmod(seconds, length)
        text += f"{count}{unit}" if count else ""
    return text or "0s"


def _terms(spelling: str) -> list[tuple[str, str]]:
    if re.fullmatch(_NUMBER, spelling):
        return [(spelling, "s")]
    if iso := _ISO.fullmatch(spelling):
        return [term for term in zip(iso.groups(), "wdhms", strict=True) if term[0]]
    if clock := _CLOCK.fullmatch(spelling):
        return list(zip(clock.groups(), "hms", strict=True))
    return _TERM.findall(spelling) if _TERMS.fullmatch(spelling) else []
