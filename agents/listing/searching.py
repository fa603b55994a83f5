"""Finding sessions by their titles, and by what people and the agent said in them.

There is no index, so a round has none to keep. A search reads the searcher's own sessions, the
latest first, until it has a page of results or has read its allowance. It then says where to go on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from agents.listing.excerpts import Excerpt, excerpt_of, fold
from agents.listing.lists import Listed, after, as_listed, cursor_of
from agents.models import Session
from signoff.accounts.models import Member
from signoff.db.rows import run
from signoff.errors import Invalid
from signoff.text import clean_text

QUERY_CHARACTERS = 200
QUERY_WORDS = 16
# A request starts on no further session once it has read this much, nor reads more of any one.
ALLOWANCE_CHARACTERS = 20_000_000
# Fetching a row, and making a query, count as reading so many characters.
_COST_OF_ROW = 200
_COST_OF_QUERY = 5000
MESSAGES_PER_QUERY = 100
SESSIONS_PER_QUERY = 200

# The root frame has its session's id.
_SAID = (
    "SELECT position, id, text FROM agents_message WHERE frame_id = %s AND position < %s"
    " AND role IN ('user', 'assistant') AND NOT rewound ORDER BY position DESC LIMIT %s"
)


@dataclass(frozen=True, slots=True)
class Found:
    listed: list[Listed]
    # Where to go on, if sessions are left that have not been looked at.
    cursor: str | None


def parse_words(query: str) -> list[str]:
    """No character has a meaning of its own. Spaces part the words."""
    query = clean_text(query).strip()
    words = list(dict.fromkeys(fold(query[:QUERY_CHARACTERS]).split()))
    if len(query) > QUERY_CHARACTERS or len(words) > QUERY_WORDS:
        detail = f"q: A search has at most {QUERY_WORDS} words and {QUERY_CHARACTERS} characters."
        raise Invalid("invalid_parameter", detail, field="q")
    return words


def find_sessions(
    member: Member, sessions: QuerySet[Session], words: list[str], limit: int, cursor: str = ""
) -> Found:
    """Those that hold every word, anywhere. ``sessions`` come from ``listed_for``."""
    reader = _Reader(words)
    hits: dict[Session, Excerpt | None] = {}
    following = None
    for session in _in_order(sessions, cursor, SESSIONS_PER_QUERY if words else limit + 1):
        if len(hits) == limit or reader.characters >= ALLOWANCE_CHARACTERS:
            following = cursor
            break
        matches, excerpt = reader.read(session)
        if matches:
            hits[session] = excerpt
        cursor = cursor_of(session)
    listed = as_listed(member, list(hits))
    for row in listed:
        row.excerpt = hits[row.session]
    return Found(listed, following)


def _in_order(sessions: QuerySet[Session], cursor: str, at_once: int) -> Iterator[Session]:
    while True:
        batch = list(after(sessions, cursor)[:at_once])
        yield from batch
        if len(batch) < at_once:
            return
        cursor = cursor_of(batch[-1])


class _Reader:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self.characters = 0

    def read(self, session: Session) -> tuple[bool, Excerpt | None]:
        """Whether it matches. The excerpt is of the message with most of what the title lacks."""
        title = fold(session.title)
        if not (wanted := [word for word in self._words if word not in title]):
            return True, None
        missing, most, best = set(wanted), 0, None
        for message_id, text in self._said_in(session.id):
            folded = fold(text)
            if len(held := [word for word in wanted if word in folded]) > most:
                most, best = len(held), (UUID(str(message_id)), text)
            missing.difference_update(held)
            if best and not missing:
                return True, excerpt_of(*best, self._words)
        return False, None

    def _said_in(self, session_id: UUID) -> Iterator[tuple[UUID | str, str]]:
        before, most = 2**31 - 1, self.characters + ALLOWANCE_CHARACTERS
        while self.characters < most:
            rows = run((_SAID, [session_id, before, MESSAGES_PER_QUERY]))
            self.characters += _COST_OF_QUERY + sum(len(r[2]) + _COST_OF_ROW for r in rows)
            yield from ((message_id, text) for _, message_id, text in rows)
            if len(rows) < MESSAGES_PER_QUERY:
                return
            before = rows[-1][0]
