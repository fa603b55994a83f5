"""Sessions as one person's program sees them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from agents.listing.excerpts import Excerpt
from agents.listing.lists import Listed
from agents.shapes import SessionData, show_sessions


class MatchData(TypedDict):
    message: str
    excerpt: str


class ListedSessionData(SessionData):
    pinned: bool
    """By the caller."""
    archived: bool
    """By the caller."""
    match: MatchData | None
    """In a search, unless the title matched."""


def show_listed(listed: Sequence[Listed]) -> list[ListedSessionData]:
    shown = show_sessions([row.session for row in listed])
    return [
        {**data, "pinned": row.pinned, "archived": row.archived, "match": _show_match(row.excerpt)}
        for row, data in zip(listed, shown, strict=True)
    ]


def _show_match(excerpt: Excerpt | None) -> MatchData | None:
    if excerpt is None:
        return None
    text = "".join(piece for piece, _ in excerpt.pieces)
    return MatchData(message=str(excerpt.message_id), excerpt=text)
