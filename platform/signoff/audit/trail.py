"""Appending to a team's trail.

The database computes each hash, so appending needs no answer from it: the statements can travel
with a COMMIT, and then the head is never locked while the database waits for this process.
"""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from signoff.accounts.models import User
from signoff.audit import chain
from signoff.db.rows import Statement, run
from signoff.text import clean_json

_ADVANCE = (
    "INSERT INTO audit_head (team_id, seq, hash) VALUES (%s, 1, %s) "
    "ON CONFLICT (team_id) DO UPDATE SET seq = audit_head.seq + 1, hash = "
)
_ADVANCE_HEAD = {
    "postgresql": _ADVANCE + "encode(sha256(convert_to(audit_head.hash || %s, 'UTF8')), 'hex')",
    "sqlite": _ADVANCE + "SHA256(audit_head.hash || %s)",
}
_INSERT_ENTRY = (
    "INSERT INTO audit_entry "
    "(team_id, seq, hash, at, type, subject, digest, salt, actor_id, actor_name, content) "
    "SELECT team_id, seq, hash, %s, %s, %s, %s, %s, %s, %s, %s FROM audit_head WHERE team_id = %s"
)


class Actor(NamedTuple):
    """All that an entry keeps of a user."""

    id: UUID
    username: str


def record(
    team_id: UUID,
    type: str,
    content: Mapping[str, Any],
    *,
    actor: User | Actor | None = None,
    subject: UUID | None = None,
) -> None:
    """Call it last in a transaction. Locks go in this order: session, team, budget, audit head.

    Without an ``actor``, it was the operator or the system. Values that are not JSON become text.
    """
    append(statements(team_id, type, content, actor=actor, subject=subject))


def record_for_user(
    user: User, type: str, content: Mapping[str, Any], *, actor: User | None = None
) -> None:
    """Record something about an account, in each of its teams."""
    # In one order, or two people who share two teams could deadlock.
    teams = user.memberships.order_by("team_id").values_list("team_id", flat=True)
    content = {"username": user.username, **content}
    entries = [statements(team, type, content, actor=actor, subject=user.id) for team in teams]
    append([statement for entry in entries for statement in entry])


def before_and_after(changes: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """The ``changes`` of an entry, from pairs of values. Each is kept even if both read alike."""
    return {name: {"before": before, "after": after} for name, (before, after) in changes.items()}


def append(entries: list[Statement]) -> None:
    # PostgreSQL makes one transaction of what it gets in one round trip.
    together = connections[DEFAULT_DB_ALIAS].vendor == "postgresql"
    with nullcontext() if together else transaction.atomic(savepoint=False):
        run(*entries)


def statements(
    team_id: UUID,
    type: str,
    content: Mapping[str, Any],
    *,
    actor: User | Actor | None = None,
    subject: UUID | None = None,
    at: datetime | None = None,
) -> list[Statement]:
    """What ``record`` would run. Run them in order, in one transaction."""
    vendor = connections[DEFAULT_DB_ALIAS].vendor
    at = at.astimezone(UTC) if at else datetime.now(UTC)
    salt = secrets.token_hex(16)
    text = chain.canonical(clean_json(dict(content)))
    who = chain.canonical(actor and {"id": str(actor.id), "username": actor.username})
    digest = chain.digest_of(who, text, salt)
    link = chain.link_of(chain.show_time(at), type, str(subject) if subject else None, digest)
    stored_at = str(at if vendor == "postgresql" else at.replace(tzinfo=None))
    actor_id, name = (actor.id, actor.username) if actor else (None, None)
    return [
        (_ADVANCE_HEAD[vendor], (team_id, chain.hash_text(chain.START + link), link)),
        (_INSERT_ENTRY, (stored_at, type, subject, digest, salt, actor_id, name, text, team_id)),
    ]
