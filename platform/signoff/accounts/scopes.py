"""What a token may do. A scope only narrows: the member's role and the team's rules still hold."""

from collections.abc import Iterable

from django.db import models

from signoff.errors import Invalid
from signoff.text import shorten


class Scope(models.TextChoices):
    READ = "read", "Read sessions, approvals, files and settings, and follow events."
    WRITE = "write", "Start and steer sessions, answer questions, and change files and notes."
    DECIDE = "decide", "Approve, reject and edit calls, raise budgets, lift a profile or plan mode."
    # Whoever changes rules, members or credentials can help themselves to the rest, so that has
    # no narrower scope. Stored as it is, this one also covers scopes that are added later.
    ALL = "all", "All of these, and change settings, members, tokens and the account."


def checked_scopes(given: Iterable[str]) -> list[str]:
    """Each may also be a list, as in "read, write"."""
    names = {name for text in given for name in text.lower().replace(",", " ").split()}
    if not names or not names <= set(Scope.values):
        unknown = min(names - set(Scope.values), default="")
        cause = f"There is no scope {shorten(unknown, 40)!r}." if unknown else "None is chosen."
        detail = f"scopes: {cause} Choose from {', '.join(Scope.values)}."
        raise Invalid("invalid_scope", detail, field="scopes")
    return [Scope.ALL.value] if Scope.ALL in names else [s for s in Scope.values if s in names]
