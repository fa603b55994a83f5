"""The ``schedules`` and ``triggers`` sections of the team file. People's own are not in them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar, TypeVar

from django.utils import timezone
from pydantic import AfterValidator, Field

from agents.automation.access import locked
from agents.automation.drafting import if_passed
from agents.automation.models import Automation, Kind, Notify, Signature
from agents.automation.notifying import tell_of_change
from agents.automation.terms import ScheduleTerms, Terms, TriggerTerms, set_terms
from signoff.accounts.models import Member, Team, User
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.layout import Layout, Look, Part
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Spec, refers_to
from signoff.teamfile.values import ONE_OR_MANY, Line, Name, Variable

_JOB = Part("Job", ("name", "owner", "agent", "prompt"))
_RUNS = Part("Runs", ("notify", "channels", "keep_for", "profile"))
_LOOKS = {
    "owner": Look(offers="members", half=True),
    "agent": Look(half=True),
    "prompt": Look(tall=True),
    "notify": Look(labels=dict(Notify.choices)),
    "keep_for": Look(empty="Like any other session", half=True),
    "profile": Look(empty="None", half=True),
}


class Declared(Spec):
    owner: Annotated[Line, AfterValidator(str.lower)] = Field(
        description="Runs have this person's rules, files and budgets."
    )
    agent: Annotated[Name, refers_to("agents")]
    profile: Annotated[Name, refers_to("profiles")] | None = None
    channels: Annotated[list[Annotated[Name, refers_to("channels")]], ONE_OR_MANY] = Field(
        [], description="They are told of runs as the owner is."
    )


class ScheduleEntry(Declared, ScheduleTerms):
    pass


class TriggerEntry(Declared, TriggerTerms):
    secret_env: Variable = Field(
        "",
        title="Variable with the secret",
        description="Without one, the owner makes a secret on the trigger's page.",
    )


EntryT = TypeVar("EntryT", ScheduleEntry, TriggerEntry)


class _Automations(Section[EntryT, Automation]):
    """Pausing is no part of an entry, so applying a file never resumes anything."""

    kind: ClassVar[Kind]
    table = Automation

    def rows(self, team: Team) -> Iterable[Automation]:
        rows = Automation.objects.filter(team=team, kind=self.kind, declared=True)
        return rows.select_related("owner", "agent").order_by("id")

    def read(self, row: Automation) -> dict[str, Any]:
        names = {"owner": row.owner.username, "agent": row.agent.name}
        return super().read(row) | names | {"profile": row.profile or None}

    def check(self, entry: EntryT, row: Automation, scope: Scope) -> Iterator[Fault]:
        members = Member.objects.filter(team=scope.team.id).select_related("user")
        # Someone who has left the team must not keep its own export from being applied.
        if row._state.adding or entry.owner != row.owner.username:
            owner = members.filter(user__username=entry.owner).first()
            if owner is None:
                known = list(members.values_list("user__username", flat=True))
                reason = f"{quoted(entry.owner)} is not in the team. Add them first."
                yield Fault(("owner",), reason, entry.owner, known)
            elif not owner.may_act:
                yield Fault(("owner",), f"{quoted(entry.owner)} cannot run agents.")
        if self._changes(entry, row) and not (scope.as_operator or _is_saver(entry.owner, scope)):
            reason = (
                f"This would act as {quoted(entry.owner)}, so only they or the operator may save "
                "it. Make yourself the owner."
            )
            yield Fault(("owner",), reason)

    def fill(self, entry: EntryT, row: Automation, scope: Scope) -> None:
        if not self._changes(entry, row):
            return
        if not row._state.adding and locked(row.id):
            row.refresh_from_db()  # Saving must not undo a tick or a pause since it was read.
        owner = User.objects.get(username=entry.owner)
        if row.owner_id != owner.id:  # Whoever knew the secret was trusted by someone else.
            row.secret, row.old_secret, row.old_secret_until, row.unread = "", "", None, 0
        row.kind, row.declared, row.owner = self.kind, True, owner
        set_terms(row, entry.model_copy(update={"profile": entry.profile or ""}))
        row.agent, row.channels = scope["agents"].rows[entry.agent], entry.channels
        row.secret_env = getattr(entry, "secret_env", "")
        row.changed_by = scope.saved_by.username if scope.saved_by else ""
        row.changed_at = timezone.now()
        if not _is_saver(entry.owner, scope):
            tell_of_change(row, "made it" if row._state.adding else "changed it")

    def _changes(self, entry: Terms, row: Automation) -> bool:
        return row._state.adding or entry.model_dump(mode="json") != self.snapshot(row)


class Schedules(_Automations[ScheduleEntry]):
    key = "schedules"
    noun = "schedule"
    kind = Kind.SCHEDULE
    spec = ScheduleEntry
    layout = Layout(
        blurb="Agents that start by the clock. These are the ones in the team file, which "
        "leaves out those that people make for themselves.",
        icon="calendar",
        heading="Automation",
        order=6,
        empty="Add one to have it exported and applied with the rest of the team.",
        removal="Its history goes with it. Its sessions stay.",
        parts=(_JOB, _RUNS, Part("When", ("cron", "at", "time_zone"))),
        looks=_LOOKS | {"cron": Look(code=True, half=True), "at": Look(half=True)},
    )

    def warn(self, entry: ScheduleEntry, scope: Scope) -> Iterator[Fault]:
        row = scope[self.key].rows[entry.name]
        if row.due_at is None and not row.runs.exists():
            yield from if_passed(entry)


class Triggers(_Automations[TriggerEntry]):
    key = "triggers"
    noun = "trigger"
    kind = Kind.TRIGGER
    spec = TriggerEntry
    layout = Layout(
        blurb="Agents that start on a signed request. These are the ones in the team file, which "
        "leaves out those that people make for themselves.",
        icon="bolt",
        heading="Automation",
        order=7,
        empty="Add one to have it exported and applied with the rest of the team.",
        removal="Its address stops working, and its history goes. Its sessions stay.",
        parts=(_JOB, Part("Sender", ("signature", "secret_env")), _RUNS),
        looks=_LOOKS
        | {
            "signature": Look(labels=dict(Signature.choices)),
            "secret_env": Look(code=True, for_operator=True),
        },
    )

    def check(self, entry: TriggerEntry, row: Automation, scope: Scope) -> Iterator[Fault]:
        yield from super().check(entry, row, scope)
        if entry.secret_env not in ("", row.secret_env) and not scope.as_operator:
            yield Fault(("secret_env",), "Only the operator may name an environment variable.")

    def warn(self, entry: TriggerEntry, scope: Scope) -> Iterator[Fault]:
        if not (entry.secret_env or scope[self.key].rows[entry.name].secret):
            reason = f"It takes nothing until it has a secret_env, or {entry.owner} makes a secret."
            yield Fault((), reason)


def _is_saver(username: str, scope: Scope) -> bool:
    return scope.saved_by is not None and scope.saved_by.username == username
