"""Notes as programs see them."""

from typing_extensions import TypedDict

from agents.memory.models import Note


class NoteData(TypedDict):
    id: str
    text: str
    shared: bool
    author: str
    agent: str | None
    edited_by: str | None
    untrusted: list[str]
    """The untrusted content that its session had read, until a person has checked it."""
    version: int
    created_at: str
    updated_at: str


def show_note(note: Note) -> NoteData:
    return NoteData(
        id=str(note.id),
        text=note.text,
        shared=note.shared,
        author=note.author.username,
        agent=note.agent or None,
        edited_by=note.editor.username if note.editor else None,
        untrusted=note.untrusted,
        version=note.version,
        created_at=note.created_at.isoformat(),
        updated_at=note.updated_at.isoformat(),
    )
