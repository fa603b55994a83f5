"""Figures in words. What is not known never reads as zero."""

from approvals.usage.spending import Figures
from signoff.text import dollars

UNKNOWN = "Unknown"
_CACHE_MISSES = {
    "instructions": "The agent's instructions changed",
    "tools": "The agent's tools changed",
    "compaction": "The history was compacted",
    "trimming": "Old results were trimmed",
    "model": "Another model answered",
    "idle": "Over five minutes had passed",
    "unknown": "No cause was found",
}


def cost(figures: Figures) -> str:
    if figures.cost is None:
        return UNKNOWN
    return "≥\u00a0" * bool(figures.unpriced) + dollars(figures.cost)


def tokens(figures: Figures) -> str:
    if figures.tokens is None:
        return UNKNOWN
    return "≥\u00a0" * bool(figures.unreported) + compact(figures.tokens)


def compact(number: float) -> str:
    """In three digits."""
    rounded = float(f"{number:.3g}")
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if rounded >= size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:g}"


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    if 0.99 < share < 1:
        return ">99%"
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def cache_miss(cause: str) -> str:
    return _CACHE_MISSES.get(cause, cause)
