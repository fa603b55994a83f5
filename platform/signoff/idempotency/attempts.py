"""Claims a key, acts, and keeps the answer: three commits, with a crash possible between any two.

An action has transactions of its own, and may write files, so the three cannot be one. A key that
is claimed and has no answer is therefore in doubt, and its request is not repeated.
"""

import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone

from signoff.accounts.models import Member
from signoff.db.batches import purge
from signoff.errors import Conflict
from signoff.idempotency.fingerprints import fingerprint_of
from signoff.idempotency.keys import HEADER, KeyReused, checked_key
from signoff.idempotency.models import Attempt, Subject

logger = logging.getLogger(__name__)

REPLAYED_HEADER = "Idempotent-Replayed"
PATIENCE = timedelta(minutes=1)


class InFlight(Conflict):
    retryable = True
    retry_after_seconds = 1

    def __init__(self) -> None:
        detail = "The first request with this key has not been answered yet. Ask again shortly."
        super().__init__("idempotency_key_in_flight", detail)


def answer_once(
    member: Member,
    request: HttpRequest,
    act: Callable[[str], HttpResponseBase],
    *,
    repeatable: bool,
    subjects: Iterable[UUID],
) -> HttpResponseBase:
    """``act`` is given the attempt's id. A ``repeatable`` one stores that with what it changes.

    By the time it returns, ``subjects`` holds the ids of what its answer is about.
    """
    mine = Attempt(
        member=member,
        key=checked_key(request.headers[HEADER]),
        fingerprint=fingerprint_of(request),
        token_id=member.token.id if member.token else None,
        answer_due_at=timezone.now() + PATIENCE,
    )
    first = _claim(mine)
    if first is not mine:
        if first.fingerprint != mine.fingerprint:
            raise KeyReused
        if first.status is not None:
            return _replay(first, mine)
        _require_repeatable(first, repeatable)
    response = None
    try:
        response = act(str(first.id))
    finally:
        _conclude(first, response, subjects, is_own=first is mine)
    return response


def forget_answers_about(subject_id: UUID) -> None:
    """Their keys stay taken, so that a retry repeats nothing."""
    about = Subject.objects.filter(subject_id=subject_id).values("attempt")
    Attempt.objects.filter(id__in=about).update(body="", is_whole=False)


def forget_old_attempts() -> bool:
    """A chore."""
    kept_since = timezone.now() - timedelta(hours=settings.LIMITS.idempotency_hours)
    return purge(Attempt.objects.filter(created_at__lt=kept_since).only("id"))


def _claim(mine: Attempt) -> Attempt:
    """Whichever attempt has the key."""
    try:
        with transaction.atomic():
            mine.save(force_insert=True)
    except IntegrityError:
        if first := Attempt.objects.filter(member=mine.member, key=mine.key).first():
            return first
        raise InFlight from None  # It gave the key back just now.
    return mine


def _require_repeatable(first: Attempt, repeatable: bool) -> None:
    if timezone.now() < first.answer_due_at:
        raise InFlight
    if not repeatable:
        raise Conflict(
            "idempotency_outcome_unknown",
            "The first request with this key failed or was interrupted, and may have taken effect. "
            "Check whether it did. If not, send it with a new key.",
        )


def _replay(first: Attempt, mine: Attempt) -> HttpResponse:
    if not first.is_whole:
        reason = "was a stream, too large to keep, or about something that has been deleted"
    elif "no-store" in first.headers.get("Cache-Control", "") and first.token_id != mine.token_id:
        reason = "held a secret, which only the token that asked for it may have again"
    else:
        headers = first.headers | {REPLAYED_HEADER: "true"}
        return HttpResponse(first.body, status=first.status, headers=headers)
    detail = f"This request was already answered, with status {first.status}. The answer {reason}."
    raise Conflict("idempotency_answer_unavailable", detail)


def _conclude(
    attempt: Attempt, response: HttpResponseBase | None, subjects: Iterable[UUID], *, is_own: bool
) -> None:
    unanswered = Attempt.objects.filter(id=attempt.id, status=None)
    try:
        if response is None or response.status_code >= 500:
            unanswered.update(answer_due_at=timezone.now())
        elif response.status_code < 400 or "Retry-After" not in response:
            with transaction.atomic():
                if unanswered.update(**_to_keep(response)):
                    Subject.objects.bulk_create(
                        Subject(attempt=attempt, subject_id=each) for each in subjects
                    )
        elif is_own:  # Nothing was done, and the caller is told to try again.
            unanswered.delete()
    except DatabaseError as error:  # The caller is still owed the answer.
        logger.warning("An answer could not be kept for its idempotency key: %s", error)


def _to_keep(response: HttpResponseBase) -> dict[str, Any]:
    kept = {"status": response.status_code, "headers": dict(response.headers)}
    largest = 2 * settings.LIMITS.message_bytes  # An answer may quote all that its request sent.
    if isinstance(response, HttpResponse) and len(response.content) <= largest:
        return kept | {"body": response.text, "is_whole": True}
    return kept
