"""A rule's ``when``: a CEL expression over the call's arguments."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import cel


# Whatever could name a key: a word, or the whole of a quoted text.
_NAMES = (re.compile(r"\w+"), re.compile(r'"([^"]*)"'), re.compile(r"'([^']*)'"))


class _Ambiguous(Exception):
    """Two keys of one object differ only in case, and a server could read either."""


@lru_cache(maxsize=1024)
def compile_condition(source: str) -> "cel.Program":
    """Raises ``ValueError``, with the place, if ``source`` does not parse."""
    import cel  # Slow to import, and many teams have no conditions.

    return cel.compile(source)


def holds(source: str, arguments: dict[str, Any]) -> bool | None:
    """None if the condition cannot be judged, for instance on a missing argument.

    Many servers ignore the case of keys, and would take ``Amount`` for the ``amount`` that a rule
    looks for. So an answer counts only if it is the same for such a server.
    """
    try:
        respelled = _respelled(arguments, _spellings_in(source))
    except _Ambiguous:
        return None
    answer = _evaluate(source, arguments)
    return answer if respelled == arguments or answer == _evaluate(source, respelled) else None


def _evaluate(source: str, arguments: dict[str, Any]) -> bool | None:
    try:
        value = compile_condition(source).execute({"args": arguments})
    except Exception:  # The library raises a different built-in error for each cause.
        return None
    return value if isinstance(value, bool) else None


@lru_cache(maxsize=1024)
def _spellings_in(source: str) -> dict[str, set[str]]:
    """By their folded form."""
    spellings: dict[str, set[str]] = {}
    for name in (name for pattern in _NAMES for name in pattern.findall(source)):
        spellings.setdefault(name.casefold(), set()).add(name)
    return spellings


def _respelled(value: Any, spellings: dict[str, set[str]]) -> Any:
    """With each key that the condition names in every spelling that the condition has for it."""
    if isinstance(value, list):
        return [_respelled(item, spellings) for item in value]
    if not isinstance(value, dict):
        return value
    respelled: dict[str, Any] = {}
    for key, item in value.items():
        names = spellings.get(key.casefold(), {key})
        if not names.isdisjoint(respelled):
            raise _Ambiguous
        respelled |= dict.fromkeys(names, _respelled(item, spellings))
    return respelled
