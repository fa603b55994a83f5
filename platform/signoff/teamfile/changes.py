"""What a change did, and how that is shown."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from signoff.teamfile.faults import Fault, printable

_LONGEST_VALUE = 100


class Action(Enum):
    CREATED = "+"
    UPDATED = "~"
    REMOVED = "-"


@dataclass(frozen=True)
class Hidden:
    """A stored secret. It can be compared, and is never shown."""

    secret: str = field(repr=False)


@dataclass(frozen=True)
class Change:
    action: Action
    noun: str
    name: str
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # Before and after.
    entry: dict[str, Any] = field(default_factory=dict, compare=False)  # If created or removed.
    generated: dict[str, str] = field(default_factory=dict, repr=False)  # Secrets, by field.


@dataclass(frozen=True)
class Outcome:
    team: str
    changes: Sequence[Change]
    warnings: Sequence[Fault]


def differences(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {key: (before[key], new) for key, new in after.items() if not _same(before[key], new)}


def describe_outcome(outcome: Outcome, *, dry_run: bool) -> Iterator[str]:
    for change in outcome.changes:
        yield f"{change.action.value} {change.noun} {change.name}"
        for name, (before, after) in change.fields.items():
            old, new = _show(before), _show(after)
            fits = max(len(old), len(new)) <= _LONGEST_VALUE and old != new
            yield f"    {name}: {old} -> {new}" if fits else f"    {name}: changed"
        for name, secret in change.generated.items():
            shown = "one would be made" if dry_run else f"{secret} (it will not be shown again)"
            yield f"    {name}: {shown}"
    counts = Counter(change.action for change in outcome.changes)
    summary = ", ".join(f"{counts[each]} {each.name.lower()}" for each in Action if counts[each])
    if not summary:
        yield f"No changes: team {outcome.team} already matches the file."
    elif dry_run:
        yield f"Dry run, so nothing was saved. Team {outcome.team} would have {summary}."
    else:
        yield f"Team {outcome.team}: {summary}."


def _same(before: Any, after: Any) -> bool:
    """Unlike ``==``, this minds the order of keys, and tells true from 1."""
    return bool(before == after) and repr(before) == repr(after)


def _show(value: Any) -> str:
    if isinstance(value, Hidden):
        return "(stored secret)"
    if value is None or value == "":
        return "(none)"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(text, _LONGEST_VALUE + 1)
