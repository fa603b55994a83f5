"""Who finds and changes which notes. A private one is hidden from admins too."""

from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access import find
from agents.memory.index import best_matches
from agents.memory.models import Note
from agents.memory.terms import terms_of_query
from signoff.accounts.models import Member


def visible_notes(team_id: UUID, user_id: UUID) -> QuerySet[Note]:
    notes = Note.objects.filter(Q(shared=True) | Q(author=user_id), team=team_id)
    return notes.select_related("author", "editor")


def notes_of(member: Member) -> QuerySet[Note]:
    return visible_notes(member.team_id, member.user_id)


def access_note(member: Member, note_id: str | UUID) -> Note:
    return find(notes_of(member), note_id, "note")


def search_notes(team_id: UUID, user_id: UUID, query: str, limit: int) -> list[Note]:
    """Common words count only in a query that has no others."""
    terms = terms_of_query(query) or terms_of_query(query, keep_common=True)
    return notes_with(team_id, user_id, terms, limit)


def notes_with(team_id: UUID, user_id: UUID, terms: list[str], limit: int) -> list[Note]:
    ids = best_matches(team_id, user_id, terms, limit) if terms else []
    notes = visible_notes(team_id, user_id).in_bulk(ids)
    return [notes[note_id] for note_id in ids if note_id in notes]


def may_change(member: Member, note: Note) -> bool:
    return member.may_act and (note.author_id == member.user_id or member.is_admin)
