"""Carrying out an ``Erasure``, in steps of which each is short and can be repeated."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from enum import Enum, auto
from functools import partial
from uuid import UUID

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session as SignIn
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.automation.models import Automation, Run
from agents.deleting.actions import delete_session
from agents.deleting.shredding import shred
from agents.kernel.change import open_change
from agents.memory.index import drop_deleted_terms
from agents.memory.models import Note
from agents.models import Runner, Session, Turn
from agents.sending.models import Sending
from agents.sharing.departures import finish_departure
from agents.skills import copies
from agents.workspaces.places import home_volume
from approvals.models import Grant, TopUp
from approvals.retention.holdings import Holdings
from approvals.retention.models import Erasure, Leaver
from approvals.retention.redacting import Redaction, first_that_names
from signoff.accounts.models import Departure
from signoff.audit import erasing, trail
from signoff.backends.databases import WAIT_SECONDS
from signoff.db.batches import breather, purge
from signoff.errors import Conflict

SESSIONS_SEARCHED_AT_ONCE = 200
# If the process that takes a step dies, or the step fails, another tries after this.
_CLAIM = timedelta(minutes=2)


class Step(Enum):
    NOTHING_LEFT = auto()
    DONE_SOME = auto()
    MUST_WAIT = auto()


def go_on_erasing() -> bool:
    """The chore."""
    return advance(Erasure.objects.all())


def refuse_fork(origin: Session) -> None:
    """A copy could be made of what is half blanked, or in a place that has been searched."""
    if Erasure.objects.filter(team=origin.team_id).exists():
        detail = "Someone's data is being deleted in this team. Fork again when that is done."
        raise Conflict("erasure_under_way", detail)


def advance(erasures: QuerySet[Erasure]) -> bool:
    """Take one step of the first that can go on. Return whether there was one."""
    for erasure in erasures.filter(due_at__lte=timezone.now()).order_by("id"):
        row = Erasure.objects.filter(id=erasure.id)
        if row.filter(due_at=erasure.due_at).update(due_at=timezone.now() + _CLAIM):
            step = _step_in_team(erasure) if erasure.team else _delete_account(erasure)
            row.update(due_at=timezone.now())
            if step != Step.MUST_WAIT:
                return True
    return False


def _step_in_team(erasure: Erasure) -> Step:
    assert erasure.team is not None
    holdings = Holdings(erasure.team, erasure.user)
    stages: list[Callable[[Erasure, Holdings], Step]]
    stages = [_stop_work, _delete_sessions, _redact_sessions, _delete_belongings, _erase_entries]
    for stage in stages:
        if (step := stage(erasure, holdings)) != Step.NOTHING_LEFT:
            return step
    _close(erasure, holdings)
    return Step.NOTHING_LEFT


def _stop_work(erasure: Erasure, holdings: Holdings) -> Step:
    """A worker needs a moment to drop a stopped tool, which could write to the workspace again."""
    if Departure.objects.filter(team=holdings.team, user=erasure.user).exists():
        finish_departure(holdings.team.id, erasure.user_id)
    now = timezone.now()
    if now > erasure.created_at + timedelta(seconds=settings.LEASE_SECONDS):
        return Step.NOTHING_LEFT
    held = Runner.objects.filter(lease_expires_at__gt=now).values("session")
    turns = Turn.objects.filter(session__in=held, session__team=holdings.team, actor=erasure.user)
    return Step.MUST_WAIT if turns.exists() else Step.NOTHING_LEFT


def _delete_sessions(erasure: Erasure, holdings: Holdings) -> Step:
    if (session := holdings.sessions.first()) is None:
        return Step.NOTHING_LEFT
    if session.deleted:
        shred(session.id)
    else:
        with suppress(Session.DoesNotExist):
            delete_session(session.id, by=None, reason="erasure")
    return Step.DONE_SOME


def _redact_sessions(erasure: Erasure, holdings: Holdings) -> Step:
    if erasure.redacting:
        return _redact(erasure, erasure.redacting)
    sessions = Session.objects.filter(
        team=holdings.team, id__gt=erasure.after_session or UUID(int=0)
    )
    ids = list(sessions.order_by("id").values_list("id", flat=True)[:SESSIONS_SEARCHED_AT_ONCE])
    if ids:
        erasure.redacting = first_that_names(erasure, ids)
        erasure.after_session, erasure.after_seq = erasure.redacting or ids[-1], 0
        erasure.save(update_fields=["redacting", "after_session", "after_seq"])
    elif leftover := Session.objects.filter(team=holdings.team, deleted=True).first():
        shred(leftover.id)  # It may name them still, and can no longer be redacted.
    else:
        return Step.NOTHING_LEFT
    return Step.DONE_SOME


def _redact(erasure: Erasure, session_id: UUID) -> Step:
    try:
        with breather(), open_change(session_id, "update_session") as change:
            redaction = Redaction(change, erasure)
            if not (redaction.blank_turns() or redaction.blank_events()):
                if not redaction.finish():
                    return Step.MUST_WAIT
                erasure.redacting = None
            change.update(change.session, version=change.session.version + 1)
            erasure.save(update_fields=["redacting", "after_seq"])
    except Session.DoesNotExist:
        Erasure.objects.filter(id=erasure.id).update(redacting=None)
    return Step.DONE_SOME


def _delete_belongings(erasure: Erasure, holdings: Holdings) -> Step:
    keys = Sending.objects.filter(session__team=holdings.team, user=erasure.user)
    attachments = holdings.attachments.only("id")
    if any(
        map(purge, (attachments, holdings.notes, holdings.notifications, holdings.grants, keys))
    ):
        return Step.DONE_SOME
    if purge(holdings.checkpoints) or purge(
        Run.objects.filter(automation__in=holdings.automations)
    ):
        return Step.DONE_SOME
    holdings.automations.delete()
    for skill in holdings.skills:
        copies.discard(skill.id)
        skill.delete()
    home_volume(holdings.team.id, erasure.user_id).destroy()
    return Step.NOTHING_LEFT


def _erase_entries(erasure: Erasure, holdings: Holdings) -> Step:
    """The edits go first: they are found by way of the person's own entries."""
    erase = partial(erasing.erase_some, holdings.team, reason=erasing.Reason.PERSON)
    if erasure.with_trail and (erase(holdings.edits_of_their_calls()) or erase(holdings.entries())):
        return Step.DONE_SOME
    return Step.NOTHING_LEFT


def _close(erasure: Erasure, holdings: Holdings) -> None:
    """Figures stay, so that the team's usage still adds up."""
    team, user, stand_in = holdings.team, erasure.user, erasure.stand_in
    assert stand_in is not None
    account = f"user:{stand_in.username}"
    drop_deleted_terms()
    with transaction.atomic():
        if not Erasure.objects.filter(id=erasure.id).delete()[0]:
            return
        Leaver.objects.filter(team=team, user=user).delete()
        Note.objects.filter(team=team, editor=user).update(editor=None)
        Grant.objects.filter(team=team, granted_by=user).update(granted_by=stand_in)
        TopUp.objects.filter(team=team, account=holdings.account).update(account=account)
        for field in ("changed_by", "paused_by_admin"):
            theirs = Automation.objects.filter(team=team, **{field: user.username})
            theirs.update(**{field: stand_in.username})
        holdings.waits.update(user=stand_in.username)
        holdings.spends.update(account=account)
        trail.record(team.id, "erasure.finished", {}, subject=erasure.id)
    _empty_the_log()


def _delete_account(erasure: Erasure) -> Step:
    user = erasure.user
    if user.erasures.exclude(team=None).exists():
        return Step.MUST_WAIT
    sign_ins = SignIn.objects.iterator()
    theirs = [each.pk for each in sign_ins if each.get_decoded().get(SESSION_KEY) == str(user.id)]
    about = Q(object_id=str(user.id)) | Q(object_repr__startswith=f"{user.username} in ")
    with transaction.atomic():
        SignIn.objects.filter(pk__in=theirs).delete()
        LogEntry.objects.filter(about).delete()
        user.delete()
    _empty_the_log()
    return Step.NOTHING_LEFT


def _empty_the_log() -> None:
    """SQLite's write-ahead log keeps the pages as they were."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            # Every writer waits while this waits for a reader, and a backup reads for long.
            cursor.execute("PRAGMA busy_timeout = 1000")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
