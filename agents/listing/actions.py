"""Pinning and archiving. Each is one person's own, and the one undoes the other."""

from typing import Any

from django.db import transaction

from agents import sql
from agents.listing.lists import listed_for
from agents.listing.models import Placement
from agents.models import Session
from signoff.accounts.models import Member
from signoff.errors import Conflict, Invalid

MOST_PINNED = 30


@transaction.atomic
def place_session(
    member: Member, session: Session, *, pinned: bool | None = None, archived: bool | None = None
) -> None:
    """None leaves that side as it is."""
    if pinned and archived:
        detail = "pinned: A session cannot be both pinned and archived."
        raise Invalid("invalid_field", detail, field="pinned")
    # The lock keeps it from being deleted, and its latest message from being missed.
    session = sql.lock_session(session.id, None, skip_locked=False).session
    own: dict[str, Any] = {"member": member, "session": session}
    if session.expires_at and (pinned or archived):
        raise Conflict("short_lived", "A short-lived session is in no list, so it has no place.")
    if pinned:
        _check_room(member, session)
    if pinned or archived:
        up_to = session.last_message_at if archived else None
        Placement.objects.update_or_create(**own, defaults={"archived_up_to": up_to})
    if pinned is False:
        Placement.objects.filter(**own, archived_up_to=None).delete()
    if archived is False:
        Placement.objects.filter(**own).exclude(archived_up_to=None).delete()


def _check_room(member: Member, session: Session) -> None:
    if listed_for(member, pinned=True).exclude(id=session.id).count() >= MOST_PINNED:
        detail = f"You can pin up to {MOST_PINNED} sessions. Unpin one first."
        raise Conflict("too_many_pinned", detail, field="pinned")
