"""What people do to schedules and triggers. Only an owner decides what runs in their name."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.automation import drafting, records, running
from agents.automation.access import claim, owns, require_owner, require_undeclared
from agents.automation.models import Automation, Kind, Run
from agents.automation.notifying import tell
from agents.automation.terms import When, checked, terms_of
from agents.automation.timing import Timing
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.accounts.teams import lock_team
from signoff.audit import trail
from signoff.errors import Conflict, Forbidden
from signoff.network.signatures import new_secret
from signoff.teamfile.changes import differences
from signoff.teamfile.faults import Refused

OLD_SECRET_LASTS = timedelta(hours=24)


@transaction.atomic
def create(member: Member, kind: str, data: Mapping[str, Any]) -> Automation:
    lock_team(member.team)
    row = drafting.draft_new(member, kind, data)
    if kind == Kind.TRIGGER:
        row.secret = new_secret()
    row.save()
    trail.append(records.entry(row, "created", member.user, terms=terms_of(row)))
    return row


@transaction.atomic
def edit(member: Member, row: Automation, changes: Mapping[str, Any]) -> Automation:
    """What is not given stays as it is. Giving a cron line drops the time, and the reverse."""
    lock_team(member.team)
    row = claim(member, row)
    require_owner(member, row)
    require_undeclared(row)
    before = terms_of(row)
    retimed = {"cron": "", "at": ""} if changes.get("cron") or changes.get("at") else {}
    drafting.revise(member, row, {**before, **retimed, **changes})
    if before["profile"] not in ("", row.profile):  # Lifting a profile loosens the rules.
        member.require_scope(Scope.DECIDE)
    if "prompt" in changes:  # The words are now the owner's own.
        row.untrusted, row.by_agent = [], False
    row.save()
    if changed := differences(before, terms_of(row)):
        facts = {"changes": trail.before_and_after(changed)}
        trail.append(records.entry(row, "updated", member.user, **facts))
    return row


@transaction.atomic
def delete(member: Member, row: Automation) -> None:
    """Its sessions stay, and one that is at work goes on."""
    lock_team(member.team)
    row = claim(member, row)
    require_undeclared(row)
    if not owns(member, row):
        tell(row, "was deleted", f"{member.user.username}, an admin, deleted it.", is_gone=True)
    entry = records.entry(row, "deleted", member.user, terms=terms_of(row))
    row.delete()
    trail.append(entry)


@transaction.atomic
def pause(member: Member, row: Automation) -> Automation:
    """A run that has started goes on. Pausing twice does no harm."""
    row, name = claim(member, row), member.user.username
    if owns(member, row) and not row.paused_by_owner:
        row.pause_reason, row.paused_by_owner = f"Its owner, {name}, paused it.", True
    elif not owns(member, row) and not row.paused_by_admin:
        row.paused_by_admin = name
        tell(row, "was paused", f"{name}, an admin, paused it. Only an admin can resume it.")
    else:
        return row
    row.due_at = None
    row.store("pause_reason", "paused_by_owner", "paused_by_admin", "due_at")
    trail.append(records.entry(row, "paused", member.user))
    return row


@transaction.atomic
def resume(member: Member, row: Automation) -> Automation:
    """Lift the pauses that are this member's to lift. Nothing that was missed is made up for."""
    row = claim(member, row)
    if not row.why_paused:
        return row
    if not may_resume(member, row):
        who = "an admin" if row.paused_by_admin else "its owner"
        raise Forbidden("not_yours", f"{row.why_paused} Only {who} can resume it.")
    if row.pause_reason and _may_lift_reason(member, row):
        _require_no_obstacle(row)
        row.pause_reason, row.paused_by_owner, row.failures_in_a_row = "", False, 0
    row.paused_by_admin = ""
    row.plan(timezone.now())
    row.store("pause_reason", "paused_by_owner", "paused_by_admin", "failures_in_a_row", "due_at")
    if not owns(member, row) and not row.why_paused:
        tell(row, "was resumed", f"{member.user.username}, an admin, resumed it.")
    trail.append(records.entry(row, "resumed", member.user))
    return row


def may_resume(member: Member, row: Automation) -> bool:
    if row.paused_by_admin:
        return member.is_admin
    return member.may_act and _may_lift_reason(member, row)


@transaction.atomic
def run_now(member: Member, schedule: Automation) -> Run:
    """Also while its owner or its failures have paused it, to try it out."""
    schedule = claim(member, schedule)
    require_owner(member, schedule)
    if schedule.paused_by_admin:
        raise Conflict("paused", f"{schedule.why_paused} Only an admin can resume it.")
    _require_no_obstacle(schedule)
    if running.is_at_work(schedule):
        raise Conflict("still_running", "Its last run is still going. Wait for it, or stop it.")
    return running.start_run(Run(automation=schedule, cause=Run.Cause.MANUAL), actor=member.user)


@transaction.atomic
def rotate_secret(member: Member, trigger: Automation, *, keep_old: bool = False) -> Automation:
    """With ``keep_old``, the sender has a day to change over."""
    trigger = claim(member, trigger)
    require_owner(member, trigger)
    if trigger.secret_env:
        detail = f"Its secret is read from {trigger.secret_env}. The operator changes it there."
        raise Conflict("secret_in_environment", detail)
    trigger.old_secret, trigger.secret = trigger.secret if keep_old else "", new_secret()
    trigger.old_secret_until = timezone.now() + OLD_SECRET_LASTS if trigger.old_secret else None
    trigger.store("secret", "old_secret", "old_secret_until")
    until = trigger.old_secret_until
    trail.append(records.entry(trigger, "secret_rotated", member.user, old_secret_until=until))
    return trigger


def mark_read(member: Member, row: Automation) -> None:
    if row.unread and owns(member, row):
        Automation.objects.filter(id=row.id, unread=row.unread).update(unread=0)


def preview(member: Member, *, cron: str = "", at: str = "", time_zone: str = "") -> Timing:
    given = {"cron": cron, "at": at, "time_zone": time_zone.strip() or member.user.time_zone}
    when = checked(When, given)
    if faults := list(drafting.if_passed(when)):
        raise Refused(faults)
    return when.timing


def _may_lift_reason(member: Member, row: Automation) -> bool:
    """Admins look after the team file's, but do not overrule the person whom one acts as."""
    return owns(member, row) or (member.is_admin and row.declared and not row.paused_by_owner)


def _require_no_obstacle(row: Automation) -> None:
    if obstacle := running.obstacle_to(row):
        raise Conflict("cannot_run", f"The {row.kind} cannot run. {obstacle}")
