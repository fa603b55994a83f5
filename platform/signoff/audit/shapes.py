"""Entries as programs see them, in the API and in an export."""

import json
from typing import Any

from typing_extensions import TypedDict

from signoff.audit import chain
from signoff.audit.models import Entry


class AuditEntryData(TypedDict):
    seq: int
    at: str
    type: str
    subject: str | None
    actor: dict[str, str | None] | None
    """Like `content` and `salt`, null once the entry is erased."""
    content: Any
    salt: str | None
    digest: str
    hash: str


def show_entry(entry: Entry) -> AuditEntryData:
    return AuditEntryData(
        seq=entry.seq,
        at=chain.show_time(entry.at),
        type=entry.type,
        subject=str(entry.subject) if entry.subject else None,
        actor={"id": str(entry.actor_id), "username": entry.actor_name} if entry.actor_id else None,
        content=_read(entry.content),
        salt=entry.salt.hex if entry.salt else None,
        digest=entry.digest,
        hash=entry.hash,
    )


def _read(content: str | None) -> Any:
    """A row that was tampered with must still be exported, so that the verifier can name it."""
    try:
        return None if content is None else json.loads(content)
    except ValueError:
        return {"unreadable": content}
