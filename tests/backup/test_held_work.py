"""A backup is older than the world, so what waited in it does not simply go on."""

from datetime import UTC, datetime, timedelta

import pytest
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from agents.automation.chores import run_due_schedules
from agents.automation.models import Automation, Run
from agents.kernel import faults
from agents.models import Agent, Session
from approvals.models import Pause
from approvals.webhooks.models import WebhookDelivery
from tests.scripted import call, say

BACKUP_AT = datetime(2031, 2, 3, 4, 5, tzinfo=UTC)


def hold_work():
    """As a restore does, within its own transaction."""
    with pytest.MonkeyPatch.context() as patch, transaction.atomic():
        patch.setattr(faults, "hook", lambda name, side: None)
        return [import_string(name)(BACKUP_AT) for name in settings.RESTORE_LISTENERS]


@pytest.mark.both_databases
@pytest.mark.parametrize("approved", [False, True])
def test_a_call_that_waited_is_unknown_and_runs_only_after_a_warning(world, approved):
    world.server.script(call("refund", {"amount": 5}), call("refund", {"amount": 5}), say("Done."))
    chat = world.chat()
    chat.send()
    (first,) = chat.pending()
    chat.waiting()
    world.kernel.crash()
    if approved:
        world.decide(first)

    notes = hold_work()
    world.kernel.start()

    held = chat.event("frame.held")["data"]["hold"]["message"]
    assert "restored from a backup of 2031-02-03 04:05 UTC" in held
    assert notes[0].endswith("in the inbox: 1.")
    assert chat.statuses() == ["unknown"]
    Pause.objects.get(team=world.cast.team).delete()
    (second,) = chat.pending()
    assert second["after_unknown"] == first["call"]
    assert not world.server.effects
    world.decide(second)
    assert chat.ended()["output"] == "Done."
    assert [effect.key for effect in world.server.effects] == [first["call"]]


def test_a_question_still_waits_for_its_answer(world):
    world.server.script(call("ask_user", {"title": "Order", "question": "Which?"}))
    chat = world.chat()
    chat.send()
    (question,) = chat.pending("questions")

    hold_work()

    assert chat.pending("questions") == [question]


def test_what_waited_in_an_outbox_is_not_sent_again(world):
    hook = {"name": "ops", "url": world.server.tool_url("ops"), "events": ["turn.ended"]}
    world.configure(webhooks=[hook])
    world.server.script(say("Done."))
    world.chat().ask()
    assert WebhookDelivery.objects.get().status == "pending"

    hold_work()

    delivery = WebhookDelivery.objects.get()
    assert (delivery.status, delivery.due_at) == ("failed", None)
    assert "restored from a backup" in delivery.reason


def test_a_missed_tick_is_skipped_and_its_owner_told(world):
    due = timezone.now() - timedelta(days=2)
    owned = {"team": world.cast.team, "owner": world.cast.owner.user}
    terms = {"kind": "schedule", "agent": Agent.objects.first(), "cron": "0 0 1 1 *"}
    row = Automation.objects.create(**owned, **terms, name="yearly", time_zone="UTC", due_at=due)

    hold_work()
    run_due_schedules()

    row.refresh_from_db()
    assert list(Run.objects.values_list("status", "tick")) == [("skipped", due)]
    assert (row.unread, row.due_at.year) == (1, timezone.now().year + 1)
    assert not Session.objects.exists()


def test_the_reason_of_an_earlier_pause_is_kept(cast):
    Pause.objects.create(team=cast.team, name="*", reason="An incident." + "!" * 480)

    hold_work()

    reason = Pause.objects.get(team=cast.team).reason
    assert "It was paused already: An incident." in reason
    assert len(reason) == 500
