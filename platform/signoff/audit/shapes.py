"""Entries as programs see them, in the API and in an export."""

import json
from typing import Any

from typing_extensions import TypedDict

from signoff.audit import chain
from signoff.audit.models import Entry


class EntryData(TypedDict):
    seq: int
    at: str
    type: str
    subject: str | None
    # These three are None once the entry is erased.
    actor: dict[str, str | None] | None
    content: Any
    salt: str | None
    digest: str
    hash: str


def show_entry(entry: Entry) -> EntryData:
    return EntryData(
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
