"""The service that hands stored events to Python hooks."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from approvals.hooks import packages
from approvals.hooks.models import HookRun
from approvals.hooks.replies import HookFailed
from approvals.webhooks.payloads import read_data
from signoff.accounts.models import Team
from signoff.db import threads
from signoff.hooks import Event, Moment
from signoff.outbox.dispatcher import Dispatcher, Undelivered, Unwanted

# So a hook that is slower than its events leaves a queue of bounded length.
LONGEST_WAIT = timedelta(days=1)
FAILURES_KEPT = timedelta(days=7)


class HookRunner(Dispatcher[HookRun]):
    outbox = HookRun
    at_once = 64

    async def start(self) -> None:
        self._is_needed = any(h.moment != Moment.BEFORE_CALL for h in packages.INSTALLED.hooks)
        if self._is_needed:
            await super().start()

    async def stop(self) -> None:
        if self._is_needed:
            await super().stop()

    async def send(self, row: HookRun) -> None:
        hook = next((hook for hook in packages.INSTALLED.hooks if hook.key == row.hook), None)
        if hook is None:  # During a rollout, another process may have it.
            raise Undelivered("It is not installed in the process that was to run it.")
        if row.created_at < timezone.now() - LONGEST_WAIT:
            raise Undelivered("Its event had waited for a day.", final=True)
        try:
            await hook.run(await threads.read(_event_of, row))
        except HookFailed as failure:
            raise Undelivered(f"{hook.name}: {failure}") from None

    def outdated(self) -> Iterable[QuerySet[Any]]:
        yield HookRun.objects.filter(finished_at__isnull=False, status=HookRun.Status.SENT)
        yield HookRun.objects.filter(finished_at__lt=timezone.now() - FAILURES_KEPT)


def _event_of(run: HookRun) -> Event:
    team, stub = Team.objects.filter(id=run.team_id).first(), run.event
    if team is None:
        raise Unwanted("The team has been removed.")
    return Event(
        id=str(run.id),
        moment=stub["moment"],
        team=team.name,
        session=str(run.session_id),
        turn=stub["turn"],
        seq=stub["seq"],
        at=stub["at"],
        data=read_data(run.session_id, stub["seq"]) or stub["data"],
    )
