"""Schedules, triggers and runs as the API shows them."""

from typing import Annotated

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from typing_extensions import TypedDict

from agents.automation.models import Automation, Notify, Run, Signature, State
from agents.shapes import show_id, show_time
from signoff.api.hints import Hint, among
from signoff.formats.durations import format_duration


class AutomationData(TypedDict):
    id: str
    name: str
    owner: str
    """Runs have this user's authority."""
    declared: bool
    """It is in the team file, and is changed under `/settings`."""
    agent: str
    prompt: str
    profile: str | None
    untrusted: list[str]
    """What had been read in the session where an agent wrote the prompt."""
    keep_for: str | None
    notify: Annotated[str, among(Notify)]
    channels: list[str]
    state: Annotated[str, among(State)]
    """A schedule that has no time left is `finished`."""
    pause_reason: str | None
    failures_in_a_row: int
    changed_by: str | None
    """Null for the operator."""
    changed_at: str


class ScheduleData(AutomationData):
    cron: str | None
    at: Annotated[str, Hint(format="wall-clock")] | None
    time_zone: str
    when: str
    """In words."""
    next_run_at: str | None


class TriggerData(AutomationData):
    url: str
    signature: Annotated[str, among(Signature)]
    old_secret_until: str | None
    """While the secret before the present one still works."""
    refusal: str | None
    """Why a request to `url` was last refused."""
    refused_at: str | None


class SchedulePreviewData(TypedDict):
    when: str
    """In words."""
    next_runs: list[str]
    """Up to five."""


class TriggerWithSecretData(TriggerData):
    secret: str
    """It is shown only this once."""


class TriggerDeliveryData(TypedDict):
    id: str
    """The run's."""
    duplicate: bool
    session: str | None
    turn: str | None


class RunData(TypedDict):
    id: str
    cause: Annotated[str, among(Run.Cause)]
    tick: str | None
    delivery_id: str | None
    status: Annotated[str, among(Run.Status)]
    note: str | None
    session: str | None
    """It may have been deleted since."""
    turn: str | None
    created_at: str
    ended_at: str | None


def show_schedule(row: Automation) -> ScheduleData:
    return ScheduleData(
        **_show(row),
        cron=row.cron or None,
        at=row.at or None,
        time_zone=row.time_zone,
        when=row.timing.words,
        next_run_at=show_time(row.due_at),
    )


def show_trigger(row: Automation, request: HttpRequest) -> TriggerData:
    return TriggerData(
        **_show(row),
        url=url_of(row, request),
        signature=row.signature,
        old_secret_until=show_time(row.old_secret_until) if row.takes_old_secret else None,
        refusal=row.refusal or None,
        refused_at=show_time(row.refused_at),
    )


def show_run(run: Run) -> RunData:
    return RunData(
        id=str(run.id),
        cause=run.cause,
        tick=show_time(run.tick),
        delivery_id=run.delivery_id or None,
        status=run.status,
        note=run.note or None,
        session=show_id(run.session_id),
        turn=show_id(run.turn_id),
        created_at=run.created_at.isoformat(),
        ended_at=show_time(run.ended_at),
    )


def url_of(trigger: Automation, request: HttpRequest) -> str:
    path = reverse("deliver", args=[trigger.id])
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _show(row: Automation) -> AutomationData:
    return AutomationData(
        id=str(row.id),
        name=row.name,
        owner=row.owner.username,
        declared=row.declared,
        agent=row.agent.name,
        prompt=row.prompt,
        profile=row.profile or None,
        untrusted=row.untrusted,
        keep_for=format_duration(row.keep_for_seconds) if row.keep_for_seconds else None,
        notify=row.notify,
        channels=row.channels,
        state=row.state,
        pause_reason=row.why_paused or None,
        failures_in_a_row=row.failures_in_a_row,
        changed_by=row.changed_by or None,
        changed_at=row.changed_at.isoformat(),
    )
