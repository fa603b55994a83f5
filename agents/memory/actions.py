"""Adding, changing and deleting notes."""

from django.conf import settings
from django.db import transaction

from agents.memory.access import may_change, notes_of
from agents.memory.models import Note
from signoff.accounts.models import Member
from signoff.audit.summaries import Wording
from signoff.audit.trail import record
from signoff.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from signoff.text import clean_text

NOTE_CHARACTERS = 2000

WORDINGS = {
    "note.shared": Wording("{who} shared a note: {text}"),
    "note.updated": Wording("{who} changed a shared note by {author}: {text}"),
    "note.checked": Wording("{who} vouched for a shared note by {author}: {text}"),
    "note.removed": Wording("{who} took a note by {author} out of the team's memory"),
}


@transaction.atomic
def add_note(member: Member, text: str, *, shared: bool) -> tuple[Note, bool]:
    require_may_act(member)
    note, is_new = store_note(
        Note(team_id=member.team_id, author=member.user, text=text, shared=shared)
    )
    if is_new and shared:
        _record(member, note, "note.shared")
    return note, is_new


@transaction.atomic
def edit_note(
    member: Member,
    note: Note,
    *,
    text: str | None = None,
    shared: bool | None = None,
    checked: bool = False,
    version: int | None = None,
) -> Note:
    """With ``checked``, the person vouches for the note, and its mark of untrusted content goes."""
    note = claim_note(member, note)
    if version not in (None, note.version):
        raise Conflict("stale", "Someone has changed this note since you opened it.")
    was_shared, old_text, was_marked = note.shared, note.text, bool(note.untrusted)
    if shared is not None and shared != was_shared:
        if note.author_id != member.user_id:
            raise Forbidden("not_yours", "Only its author can make a note private.")
        note.shared = shared
    if text is not None and (text := _checked_text(text)) != old_text:
        note.text, note.editor = text, None if note.author_id == member.user_id else member.user
    if checked:
        note.untrusted = []
    note.save()
    if note.shared != was_shared:
        _record(member, note, "note.shared" if note.shared else "note.removed")
    elif note.shared and note.text != old_text:
        _record(member, note, "note.updated")
    if note.shared and checked and was_marked:
        _record(member, note, "note.checked")
    return note


@transaction.atomic
def delete_note(member: Member, note: Note) -> None:
    note = claim_note(member, note)
    Note.objects.filter(id=note.id).delete()
    if note.shared:
        _record(member, note, "note.removed")


def store_note(note: Note) -> tuple[Note, bool]:
    """Save a new note and return it with True, or else the author's note that says the same."""
    note.text = _checked_text(note.text)
    own = Note.objects.filter(team=note.team_id, author=note.author_id)
    if twin := own.filter(shared=note.shared, text=note.text).first():
        return twin, False
    if own.count() >= (limit := settings.LIMITS.notes):
        detail = f"A person may have {limit:,} notes in a team (SIGNOFF_LIMIT_NOTES)."
        raise Conflict("too_many_notes", f"{detail} Delete some first.")
    note.save()
    return note, True


def claim_note(member: Member, note: Note) -> Note:
    """The note as it is now, locked, if this member may change it."""
    current = notes_of(member).select_for_update(of=["self"]).filter(id=note.id).first()
    if current is None:
        raise NotFound("note")
    require_may_change(member, current)
    return current


def require_may_change(member: Member, note: Note) -> None:
    require_may_act(member)
    if not may_change(member, note):
        raise Forbidden("not_yours", "Only its author or an admin can change a shared note.")


def require_may_act(member: Member) -> None:
    if not member.may_act:
        raise Forbidden("read_only", "Auditors can read shared notes, but cannot change any.")


def _checked_text(text: str) -> str:
    text = clean_text(text).replace("\r\n", "\n").strip()
    if not text:
        raise Invalid("invalid_field", "The note is empty.", field="text")
    if len(text) > NOTE_CHARACTERS:
        detail = f"A note has at most {NOTE_CHARACTERS:,} characters, and this has {len(text):,}."
        raise TooLarge("note_too_large", f"{detail} Split it.", field="text")
    return text


def _record(member: Member, note: Note, type: str) -> None:
    """The text of a note that has just become private is no longer the team's to read."""
    content = {"author": note.author.username} | ({"text": note.text} if note.shared else {})
    record(member.team_id, type, content, actor=member.user, subject=note.id)
