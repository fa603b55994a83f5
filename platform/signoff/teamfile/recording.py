"""Changes of configuration, as the audit trail keeps them."""

from collections.abc import Iterable
from typing import Any

from signoff.accounts.models import Team, User
from signoff.audit import trail
from signoff.teamfile.changes import Change, Hidden

SECRET = "(stored secret)"


def record_changes(team: Team, changes: Iterable[Change], actor: User | None) -> None:
    """Call it last in the transaction that made them. Without an actor, it was the operator."""
    for change in changes:
        content: dict[str, Any] = {"kind": change.noun, "name": change.name}
        if change.entry:
            content["entry"] = _without_secrets(change.entry)
        if change.fields:
            content["changes"] = trail.before_and_after(_without_secrets(change.fields))
        trail.record(team.id, f"config.{change.action.name.lower()}", content, actor=actor)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_secrets(item) for item in value]
    return SECRET if isinstance(value, Hidden) else value
