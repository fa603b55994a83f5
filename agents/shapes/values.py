"""Ids and times that may be absent."""

from datetime import datetime
from uuid import UUID


def show_id(value: UUID | None) -> str | None:
    return str(value) if value else None


def show_time(value: datetime | None) -> str | None:
    return value.isoformat() if value else None
