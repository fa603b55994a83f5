"""Telling why a provider's prompt cache missed."""

from datetime import timedelta

from agents.context.prompt import Opening
from agents.context.rendering import View
from agents.models import ModelCall

# The shortest time for which the large providers keep a cached prompt.
_CACHE_LIFETIME = timedelta(minutes=5)
# Providers cache no shorter prompt, so a smaller drop says nothing.
_SHARP_DROP_TOKENS = 1000
_CAUSES = ("instructions", "tools", "compaction", "trimming")


def shape_of(opening: Opening, view: View) -> str:
    """One short value for each of the causes, in their order."""
    covers = view.summary.covers if view.summary else 0
    return ".".join(f"{value:x}" for value in (*opening.checksums, covers, view.trimmed_before))


def explain_miss(previous: ModelCall | None, call: ModelCall) -> str:
    """The cause if cached tokens fell sharply since the frame's previous round, or ""."""
    if previous is None or previous.cached_tokens is None or call.cached_tokens is None:
        return ""
    drop = previous.cached_tokens - call.cached_tokens
    if drop < max(_SHARP_DROP_TOKENS, previous.cached_tokens / 2):
        return ""
    if call.model != previous.model:
        return "model"
    pairs = zip(_CAUSES, previous.shape.split("."), call.shape.split("."), strict=True)
    if changed := [cause for cause, before, now in pairs if before != now]:
        # A compaction can change the tools too, by taking away the need for ``read_result``.
        return next((cause for cause in _CAUSES[2:] if cause in changed), changed[0])
    idle = call.created_at - timedelta(milliseconds=call.duration_ms or 0) - previous.created_at
    return "idle" if idle > _CACHE_LIFETIME else "unknown"
