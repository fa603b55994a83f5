"""A trail as a file, read a page at a time: JSON Lines to verify, or CSV to look through."""

import json
from collections.abc import Mapping

from signoff.accounts.models import Team
from signoff.audit import chain
from signoff.audit.access import narrow
from signoff.audit.models import Entry, Head
from signoff.audit.shapes import show_entry
from signoff.audit.signing import SignedHead, public_key, sign_head
from signoff.audit.summaries import summarise
from signoff.errors import Invalid
from signoff.formats.spreadsheets import MEDIA_TYPE, csv_head, csv_rows

PAGE_ENTRIES = 200
_COLUMNS = ("seq", "at", "type", "actor", "subject", "summary", "content", "hash")


class Export:
    """``read`` returns the next part, and "" at the end. One that failed may be tried again."""

    media_type: str

    def __init__(self, team: Team, filters: Mapping[str, str]) -> None:
        self._team = team
        self._entries = narrow(Entry.objects.filter(team_id=team.id), filters).order_by("seq")
        self._count, self._hash = _head_of(team)
        self._after = 0

    def read(self) -> str:
        raise NotImplementedError

    def _next_page(self) -> list[Entry]:
        page = list(self._entries.filter(seq__gt=self._after, seq__lte=self._count)[:PAGE_ENTRIES])
        self._after = page[-1].seq if page else self._after
        return page


class JsonLines(Export):
    """All ASCII, so that no shell or editor can damage it by guessing at its encoding."""

    media_type = "application/jsonl"

    def __init__(self, team: Team, filters: Mapping[str, str]) -> None:
        if field := next(iter(filters), None):
            detail = f"{field}: Only a whole trail can be verified. Use format=csv with filters."
            raise Invalid("invalid_parameter", detail, field=field)
        public_key()  # A damaged key is better found before the first line than after the last.
        super().__init__(team, filters)
        self._ended = False

    def read(self) -> str:
        if self._ended:
            return ""
        if page := self._next_page():
            return "".join(as_line(show_entry(entry)) for entry in page)
        # Entries may have been erased since the start. The record of that must be in the file too.
        if erasure := self._entries.filter(seq__gt=self._count, type=chain.ERASURE).last():
            self._count, self._hash = erasure.seq, erasure.hash
            return self.read()
        self._ended = True
        return as_line(sign_head(self._team, self._count, self._hash))


class Csv(Export):
    media_type = MEDIA_TYPE
    _started = False

    def read(self) -> str:
        if not self._started:
            self._started = True
            return csv_head(_COLUMNS)
        return csv_rows(map(_cells, self._next_page()))


FORMATS: dict[str, type[Export]] = {"jsonl": JsonLines, "csv": Csv}


def signed_head(team: Team) -> SignedHead:
    return sign_head(team, *_head_of(team))


def as_line(value: Mapping[str, object]) -> str:
    return json.dumps(value, separators=(",", ":")) + "\n"


def _head_of(team: Team) -> tuple[int, str]:
    head = Head.objects.filter(team_id=team.id).first()
    return (head.seq, head.hash) if head else (0, chain.START)


def _cells(entry: Entry) -> list[str]:
    shown = show_entry(entry)
    cells = {"actor": entry.actor_name, "summary": summarise(shown), "content": entry.content}
    return [str({**shown, **cells}[column] or "") for column in _COLUMNS]
