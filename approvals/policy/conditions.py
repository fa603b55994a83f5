"""A rule's ``when``: a CEL expression over the call's arguments."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import cel


@lru_cache(maxsize=1024)
def compile_condition(source: str) -> "cel.Program":
    """Raises ``ValueError``, with the place, if ``source`` does not parse."""
    import cel  # Slow to import, and many teams have no conditions.

    return cel.compile(source)


def holds(source: str, arguments: dict[str, Any]) -> bool | None:
    """None if the condition cannot be judged, for instance on a missing argument."""
    try:
        value = compile_condition(source).execute({"args": arguments})
    except Exception:  # The library raises a different built-in error for each cause.
        return None
    return value if isinstance(value, bool) else None
