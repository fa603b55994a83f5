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
_HISTORY_CAUSES = {"compaction", "trimming"}


def shape_of(opening: Opening, view: View) -> str:
    """One short value for each of the causes, in their order."""
    covers = view.summary.covers if view.summary else 0
    return ".".join(f"{value:x}" for value in (*opening.checksums, covers, view.trimmed_before))


def trimmed_in(shape: str) -> int:
    """The view's ``trimmed_before``."""
    return int(shape.rpartition(".")[2] or "0", 16)


def same_history(shape: str, other: str) -> bool:
    """Whether nothing was compacted or trimmed between two prompts."""
    return not _HISTORY_CAUSES & set(_differences(shape, other))


def explain_miss(previous: ModelCall | None, call: ModelCall) -> str:
    """The cause if cached tokens fell sharply since the frame's previous round, or ""."""
    if previous is None or previous.cached_tokens is None or call.cached_tokens is None:
        return ""
    drop = previous.cached_tokens - call.cached_tokens
    if drop < max(_SHARP_DROP_TOKENS, previous.cached_tokens / 2):
        return ""
    if call.model != previous.model:
        return "model"
    if changed := _differences(previous.shape, call.shape):
        # A compaction can change the tools too, by taking away the need for ``read_result``.
        return next((cause for cause in changed if cause in _HISTORY_CAUSES), changed[0])
    idle = call.created_at - timedelta(milliseconds=call.duration_ms or 0) - previous.created_at
    return "idle" if idle > _CACHE_LIFETIME else "unknown"


def _differences(shape: str, other: str) -> list[str]:
    values = zip(_CAUSES, shape.split("."), other.split("."), strict=True)
    return [cause for cause, one, another in values if one != another]
