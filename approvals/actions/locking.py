"""What every action on a request starts with."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Prefetch, prefetch_related_objects

from agents import sql
from agents.access import require_may_act
from agents.kernel.change import Change, open_change
from agents.models import Call
from approvals.models import Request, Vote
from signoff.accounts.models import Member, User
from signoff.errors import Conflict, NotFound, TooLarge

NOTE_CHARACTERS = 10_000


@contextmanager
def locked(member: Member, request: Request, name: str) -> Iterator[tuple[Change, Member, Request]]:
    """Lock the session, and read both again: either may have changed since it was found."""
    with open_change(request.session_id, name) as change:
        current = sql.find(Member, member.id)
        if current is None:
            raise NotFound(request.kind)
        current.user = sql.get(User, member.user_id)
        require_may_act(current)
        change.via = member.via
        request = sql.get(Request, request.id)
        request.call = sql.find(Call, request.call_id)
        request.requester = sql.get(User, request.requester_id)
        read_requirements(request)
        read_votes(request)
        yield change, current, request


def read_requirements(request: Request) -> None:
    """Afresh. For a related set, ``refresh_from_db`` makes no query and only drops the cache."""
    request.refresh_from_db(fields=["requirements"])
    prefetch_related_objects([request], "requirements")


def read_votes(request: Request) -> None:
    request.refresh_from_db(fields=["votes"])
    prefetch_related_objects([request], Prefetch("votes", Vote.objects.select_related("user")))


def require_pending(change: Change, request: Request) -> None:
    if not request.is_pending:
        by = f" by {request.settled_by.username}" if request.settled_by else ""
        raise Conflict("already_settled", f"This is already settled: {request.status}{by}.")
    if request.expires_at and request.expires_at <= change.now:
        raise Conflict("already_settled", "This has expired.")


def check_note(note: str) -> None:
    if len(note) > NOTE_CHARACTERS:
        detail = f"note: A note may have at most {NOTE_CHARACTERS:,} characters."
        raise TooLarge("note_too_large", detail, field="note")
