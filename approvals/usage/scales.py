"""Round steps for a chart's axis, and lengths of time in words."""

from math import ceil, floor, log10

_DAY = 86_400
_TIME_STEPS = (
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    43_200,
)
_UNITS = ((_DAY, "d"), (3600, "h"), (60, "min"), (1, "s"))


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is no less."""
    power = 10.0 ** floor(log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def time_step(least_seconds: float) -> float:
    if least_seconds < 1:
        return round_step(max(least_seconds, 0.001))
    fitting = (step for step in _TIME_STEPS if step >= least_seconds)
    return next(fitting, ceil(least_seconds / _DAY) * _DAY)


def lasting(seconds: float) -> str:
    """In two units at most: 340 ms, 2.5 s, 3 h 20 min."""
    if round(seconds, 3) < 1:
        return f"{seconds * 1000:.0f} ms"
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g} s"
    whole = round(seconds)
    place = next(place for place, (size, _) in enumerate(_UNITS) if whole >= size)
    (large, large_name), (small, small_name) = _UNITS[place : place + 2]
    rest = whole % large // small
    return f"{whole // large} {large_name}" + f" {rest} {small_name}" * bool(rest)
