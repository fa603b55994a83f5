"""The names under which models see a server's tools, and the globs that may mean them."""

import re
from collections.abc import Mapping, Sequence
from itertools import count

from signoff.formats.digests import json_digest

SEPARATOR = "__"
LONGEST = 64
_REFUSED = re.compile(r"[^A-Za-z0-9_-]")
_WILDCARD = re.compile(r"[*?\[]")


def choose_names(prefix: str, wanted: Sequence[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """A name that every provider takes, for each wanted one. Those given earlier are kept."""
    names = {name: earlier[name] for name in wanted if name in earlier}
    taken = set(earlier.values())
    # One that is valid as it stands has the first claim.
    for name in sorted(set(wanted) - set(names), key=lambda n: (bool(_REFUSED.search(n)), n)):
        chosen = plain = prefix + _REFUSED.sub("_", name)
        tries = count()
        while chosen in taken or not 0 < len(chosen) <= LONGEST:
            chosen = f"{plain[: LONGEST - 9]}_{json_digest(name, next(tries))[:8]}"
        names[name] = chosen
        taken.add(chosen)
    return names


def may_mean(pattern: str, server: str) -> bool:
    """Whether a name or a glob could match a tool of the server, whichever it has."""
    prefix, (start, *rest) = server + SEPARATOR, _WILDCARD.split(pattern, maxsplit=1)
    return start.startswith(prefix) or (bool(rest) and prefix.startswith(start))
