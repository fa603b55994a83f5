"""An agent's tools. Each runs in the transaction that records its call, and so exactly once."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from agents.automation import drafting, records
from agents.automation.access import automations_of, require_undeclared
from agents.automation.models import Automation, Kind
from agents.automation.notifying import tell_of_change
from agents.automation.terms import PROMPT_CHARACTERS, terms_of
from agents.kernel.builtins.base import Scope, kernel_tool
from agents.kernel.session_updates import note_untrusted
from agents.models import Session
from agents.tools.base import Arguments, Caller, Preview, ToolError, parse_arguments
from agents.tools.files import failing_the_call
from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team
from signoff.text import dump_json, shorten

CREATED = "Saved. {words}. The next runs: {runs}. The user manages it at {path}."
DELETED = "Deleted."
NONE = "The user has no schedules."
NO_SUCH = "The user has no schedule of that name. list_schedules gives the names."
NOT_FROM_A_RUN = (
    "A session that a schedule or a trigger started cannot make or delete schedules. "
    "Say in your answer what you would schedule."
)
NOT_FROM_A_SUB_AGENT = "A sub-agent cannot make schedules. Tell your caller what to schedule."
REPLACED = "The schedule has changed since its deletion was approved. List the schedules again."
_LISTED_PROMPT_CHARACTERS = 200


class NewSchedule(Arguments):
    name: str = Field(description="A few words.", max_length=64)
    prompt: str = Field(
        description="What you will be told. It must stand alone: a run does not see this session.",
        max_length=PROMPT_CHARACTERS,
    )
    cron: str = Field("", description="To repeat: five fields, such as 0 9 * * MON-FRI.")
    at: str = Field("", description="Or to run once: YYYY-MM-DD HH:MM.")
    time_zone: str = Field("", description="Such as Europe/Oslo. By default the user's.")
    keep_for: str = Field("", description="To have each run's session deleted after, say, 7d.")


class Named(Arguments):
    name: str = Field(max_length=64)


@kernel_tool
def create_schedule(scope: Scope, arguments: NewSchedule) -> str:
    """Have yourself started later, once or again and again, in a new session that nobody watches.
    The user is told of each result."""
    lock_team(scope.change.session.team)
    # The zone is the one that the card showed, even if the user has moved since.
    zone = scope.call.basis or arguments.time_zone
    row = _draft(scope.caller, arguments.model_copy(update={"time_zone": zone}))
    if others := [name for name in scope.call.edited_by if name != row.owner.username]:
        row.changed_by = others[-1]
        tell_of_change(row, "edited it before approving it")
    row.save()
    facts = {"terms": terms_of(row), "call": scope.call.id}
    scope.change.at_commit(*records.entry(row, "created", row.owner, **facts))
    runs = "; ".join(row.timing.upcoming_in_words())
    return CREATED.format(words=row.timing.words, runs=runs, path=row.get_absolute_url())


@kernel_tool
def list_schedules(scope: Scope, arguments: Arguments) -> str:
    """List the user's schedules."""
    rows = list(automations_of(_member(scope.caller), Kind.SCHEDULE).order_by("id"))
    if any(row.untrusted for row in rows):
        note_untrusted(scope.change, Kind.SCHEDULE.value)
    return "\n".join(map(_line, rows)) or NONE


@kernel_tool
def delete_schedule(scope: Scope, arguments: Named) -> str:
    """Delete one of the user's schedules. To change one, delete it and make its successor."""
    lock_team(scope.change.session.team)
    row = _to_delete(scope.caller, arguments)
    if scope.call.basis not in ("", row.changed_at.isoformat()):
        raise ToolError(REPLACED)
    facts = {"terms": terms_of(row), "call": scope.call.id}
    scope.change.at_commit(*records.entry(row, "deleted", row.owner, **facts))
    row.delete()
    return DELETED


def _draft(caller: Caller, arguments: NewSchedule) -> Automation:
    """Its runs get the session's agent, profile and marks, so they can do no more than it can."""
    session = _attended_session(caller)
    if caller.is_sub_agent:
        raise ToolError(NOT_FROM_A_SUB_AGENT)
    data = arguments.model_dump(exclude_defaults=True)
    data |= {"agent": session.agent.name, "profile": session.profile}
    with failing_the_call():
        row = drafting.draft_new(_member(caller), Kind.SCHEDULE, data)
    row.untrusted, row.by_agent = list(session.untrusted), True
    return row


def _show_runs(caller: Caller, arguments: dict[str, Any]) -> Preview:
    row = _draft(caller, parse_arguments(NewSchedule, arguments))
    lines = [f"{row.timing.words}, {row.agent.name} would run unattended as {row.owner.username}."]
    if row.cron:
        lines += ["The next runs:", *row.timing.upcoming_in_words()]
    return Preview.in_words(lines, row.time_zone)


def _show_loss(caller: Caller, arguments: dict[str, Any]) -> Preview:
    row = _to_delete(caller, parse_arguments(Named, arguments))
    lines = [f"The schedule {row.name} and its history would be deleted.", row.timing.words]
    return Preview.in_words(lines, row.changed_at.isoformat())


def _to_delete(caller: Caller, arguments: Named) -> Automation:
    _attended_session(caller)
    named = automations_of(_member(caller), Kind.SCHEDULE).filter(name=arguments.name.strip())
    if (row := named.order_by("declared").select_for_update(of=["self"]).first()) is None:
        raise ToolError(NO_SUCH)
    with failing_the_call():
        require_undeclared(row)
    return row


def _attended_session(caller: Caller) -> Session:
    """Whatever the rules allow, a run cannot multiply, or outlive a pause through a successor."""
    session = Session.objects.select_related("agent").get(id=caller.session_id)
    if session.source in Kind.values:
        raise ToolError(NOT_FROM_A_RUN)
    return session


def _line(row: Automation) -> str:
    facts = {
        "name": row.name,
        "agent": row.agent.name,
        "when": row.timing.words,
        "state": row.state,
        "prompt": shorten(row.prompt, _LISTED_PROMPT_CHARACTERS),
    }
    return dump_json(facts)


def _member(caller: Caller) -> Member:
    """The gate has seen that they are one."""
    return Member.objects.select_related("user").get(team=caller.team_id, user=caller.user_id)


TOOLS = (
    replace(create_schedule, harmless=False, read_only=False, parallel=False, preview=_show_runs),
    list_schedules,
    replace(delete_schedule, harmless=False, read_only=False, parallel=False, preview=_show_loss),
)
