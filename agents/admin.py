"""Turns and runners in the operator's admin: their state, and nothing that was said."""

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from agents import actions
from agents.models import Runner, Turn
from signoff.admin.site import Diagnosis, operator_of, site
from signoff.errors import Invalid


@admin.register(Turn, site=site)
class Turns(Diagnosis):
    columns = (
        *("status", "outcome", "error", "created_at", "ended_at"),
        *("actor__username", "session__team__name"),
    )
    list_display = (
        "id",
        "team",
        "actor",
        "status",
        "outcome",
        "error_code",
        "created_at",
        "ended_at",
    )
    list_filter = ("status", "outcome")
    search_fields = ("=id", "=session__id", "=actor__username", "=session__team__name")
    search_help_text = "An id, user or team"
    actions = ("cancel",)

    def team(self, turn: Turn) -> str:
        return turn.session.team.name

    def error_code(self, turn: Turn) -> str | None:
        """Its message may quote the conversation."""
        return turn.error["code"] if turn.error else None

    @admin.action(description="Cancel the chosen turns")
    def cancel(self, request: HttpRequest, chosen: QuerySet[Turn]) -> None:
        turns = list(chosen.exclude(status=Turn.Status.ENDED)[: self.list_per_page + 1])
        if len(turns) > self.list_per_page:
            raise Invalid("too_many", f"Choose at most {self.list_per_page} turns at a time.")
        for turn in turns:
            actions.cancel_as_operator(operator_of(request), turn)
        messages.success(request, f"Cancelled {len(turns)} that had not ended.")


class Activity(admin.SimpleListFilter):
    title = parameter_name = "activity"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("held", "Held by a process"), ("due", "Due, and held by none")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Runner]) -> QuerySet[Runner]:
        held = Q(lease_expires_at__isnull=False)
        conditions = {"held": held, "due": ~held & Q(due_at__lte=timezone.now())}
        return queryset.filter(conditions.get(self.value() or "", Q()))


@admin.register(Runner, site=site)
class Runners(Diagnosis):
    columns = ("holder", "lease", "lease_expires_at", "due_at", "session__team__name")
    list_display = ("id", "team", "holder", "lease", "lease_expires_at", "due_at")
    list_filter = (Activity,)
    search_fields = ("=id", "=session__id", "holder")
    search_help_text = "An id or a holder"

    def team(self, runner: Runner) -> str:
        return runner.session.team.name
